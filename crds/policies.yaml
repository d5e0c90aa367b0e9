# Made from src/api by "npm run generate".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: spec.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - etcd.quorate.dev
        apiVersions:
          - '*'
        resources:
          - etcdclusters
        operations:
          - CREATE
          - UPDATE
        scope: '*'
  matchConditions:
    - name: spec-changed
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: spec
      expression: dyn(object.spec)
    - name: owned
      expression: >-
        ["advertise-client-urls","auto-tls","cert-file","client-cert-auth","client-cert-file","client-key-file","config-file","data-dir","discovery","discovery-endpoints","discovery-srv","discovery-token","experimental-peer-skip-client-san-verification","force-new-cluster","initial-advertise-peer-urls","initial-cluster","initial-cluster-state","initial-cluster-token","key-file","listen-client-urls","listen-metrics-urls","listen-peer-urls","name","peer-auto-tls","peer-cert-file","peer-client-cert-auth","peer-client-cert-file","peer-client-key-file","peer-key-file","peer-skip-client-san-verification","peer-trusted-ca-file","proxy","strict-reconfig-check","trusted-ca-file","wal-dir"]
    - name: env
      expression: variables.spec.?podTemplate.?spec.?env.orValue([]).map(e, string(e.?name.orValue("")))
    - name: taken
      expression: >-
        (variables.owned + variables.spec.?options.orValue({}).map(f, f)).map(f, "ETCD_" + f.upperAscii().replace("-",
        "_"))
  validations:
    - expression: >-
        type(variables.spec.version) == string &&
        variables.spec.version.matches("^v?(0|[1-9][0-9]{0,2})([.](0|[1-9][0-9]{0,2})){2}$")
      message: 'spec.version must be a whole version with three numbers: write it like "3.6.17"'
    - expression: >-
        type(variables.spec.version) == string &&
        variables.spec.version.matches("^v?3[.](5[.]([6-9]|[0-9]{2,})|([6-9]|[0-9]{2,})[.][0-9]+)$")
      message: spec.version must be etcd 3.5.6 or a later 3.x
    - expression: >-
        (type(variables.spec.storage.size) == string || type(variables.spec.storage.size) == int ||
        type(variables.spec.storage.size) == double || type(variables.spec.storage.size) == bool) &&
        isQuantity(string(variables.spec.storage.size)) &&
        !quantity(string(variables.spec.storage.size)).isLessThan(quantity("128Mi"))
      message: 'spec.storage.size must be a quantity of at least 128Mi: write it like 8Gi'
    - expression: >-
        variables.spec.?resources.?requests.orValue({}).all(k, (type(variables.spec.?resources.?requests.orValue({})[k])
        == string || type(variables.spec.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?requests.orValue({})[k])).isLessThan(quantity("0")))
      messageExpression: >-
        "spec.resources.requests." + variables.spec.?resources.?requests.orValue({}).filter(k,
        !((type(variables.spec.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?requests.orValue({})[k])).isLessThan(quantity("0"))))[0] + " must be
        a quantity: write it like 100m, 1 or 512Mi"
    - expression: >-
        variables.spec.?resources.?requests.orValue({}).all(k, k != "memory" ||
        (type(variables.spec.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?requests.orValue({})[k])).isLessThan(quantity("1Mi")))
      messageExpression: >-
        "spec.resources.requests." + variables.spec.?resources.?requests.orValue({}).filter(k, !(k != "memory" ||
        (type(variables.spec.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?requests.orValue({})[k])).isLessThan(quantity("1Mi"))))[0] + " must
        be at least 1Mi: a bare number is bytes and m is thousandths, so write it like 512Mi"
    - expression: >-
        variables.spec.?resources.?limits.orValue({}).all(k, (type(variables.spec.?resources.?limits.orValue({})[k]) ==
        string || type(variables.spec.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?limits.orValue({})[k])).isLessThan(quantity("0")))
      messageExpression: >-
        "spec.resources.limits." + variables.spec.?resources.?limits.orValue({}).filter(k,
        !((type(variables.spec.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?limits.orValue({})[k])).isLessThan(quantity("0"))))[0] + " must be a
        quantity: write it like 100m, 1 or 512Mi"
    - expression: >-
        variables.spec.?resources.?limits.orValue({}).all(k, k != "memory" ||
        (type(variables.spec.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?limits.orValue({})[k])).isLessThan(quantity("1Mi")))
      messageExpression: >-
        "spec.resources.limits." + variables.spec.?resources.?limits.orValue({}).filter(k, !(k != "memory" ||
        (type(variables.spec.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?resources.?limits.orValue({})[k])).isLessThan(quantity("1Mi"))))[0] + " must be
        at least 1Mi: a bare number is bytes and m is thousandths, so write it like 512Mi"
    - expression: variables.spec.?options.orValue({}).all(k, k.matches("^[a-z][a-z0-9-]{0,99}$"))
      messageExpression: >-
        "spec.options." + variables.spec.?options.orValue({}).filter(k, !(k.matches("^[a-z][a-z0-9-]{0,99}$")))[0] + "
        must be a flag's name without the dashes in front: write it like snapshot-count"
    - expression: variables.spec.?options.orValue({}).all(k, !(k in variables.owned))
      messageExpression: >-
        "spec.options." + variables.spec.?options.orValue({}).filter(k, !(!(k in variables.owned)))[0] + " is set by
        quorate and cannot be changed"
    - expression: >-
        variables.spec.?options.orValue({}).all(k, (type(variables.spec.?options.orValue({})[k]) == string ||
        type(variables.spec.?options.orValue({})[k]) == int || type(variables.spec.?options.orValue({})[k]) == double ||
        type(variables.spec.?options.orValue({})[k]) == bool) && string(variables.spec.?options.orValue({})[k]).size()
        <= 4096)
      messageExpression: >-
        "spec.options." + variables.spec.?options.orValue({}).filter(k, !((type(variables.spec.?options.orValue({})[k])
        == string || type(variables.spec.?options.orValue({})[k]) == int || type(variables.spec.?options.orValue({})[k])
        == double || type(variables.spec.?options.orValue({})[k]) == bool) &&
        string(variables.spec.?options.orValue({})[k]).size() <= 4096))[0] + " must be one string of at most 4096
        characters, a number or a boolean"
    - expression: variables.env.all(k, !(k in variables.taken))
      messageExpression: >-
        "spec.podTemplate.spec.env." + variables.env.filter(k, !(!(k in variables.taken)))[0] + " sets a flag that
        quorate or spec.options sets too, which etcd refuses"
    - expression: >-
        !has(variables.spec.maintenance.quota) || variables.spec.maintenance.quota == null ||
        (type(variables.spec.maintenance.quota) == string || type(variables.spec.maintenance.quota) == int ||
        type(variables.spec.maintenance.quota) == double || type(variables.spec.maintenance.quota) == bool) &&
        isQuantity(string(variables.spec.maintenance.quota)) &&
        !quantity(string(variables.spec.maintenance.quota)).isLessThan(quantity("1Mi")) &&
        isQuantity(string(variables.spec.storage.size)) &&
        !quantity(string(variables.spec.storage.size)).isLessThan(quantity(string(variables.spec.maintenance.quota)))
      message: 'spec.maintenance.quota must be a quantity from 1Mi up to spec.storage.size: write it like 2Gi'
    - expression: >-
        variables.spec.maintenance.compaction.mode != "Periodic" ||
        (type(variables.spec.maintenance.compaction.retention) == string ||
        type(variables.spec.maintenance.compaction.retention) == int ||
        type(variables.spec.maintenance.compaction.retention) == double ||
        type(variables.spec.maintenance.compaction.retention) == bool) &&
        string(variables.spec.maintenance.compaction.retention).matches("^([1-9][0-9]{0,4}|([0-9]{1,6}([.][0-9]+)?[hms]){1,3})$")
      message: 'spec.maintenance.compaction.retention must be a duration in h, m and s: write it like 30m or 24h'
    - expression: >-
        variables.spec.maintenance.compaction.mode != "Revision" ||
        (type(variables.spec.maintenance.compaction.retention) == string ||
        type(variables.spec.maintenance.compaction.retention) == int ||
        type(variables.spec.maintenance.compaction.retention) == double ||
        type(variables.spec.maintenance.compaction.retention) == bool) &&
        string(variables.spec.maintenance.compaction.retention).matches("^[1-9][0-9]{0,14}$")
      message: 'spec.maintenance.compaction.retention must be a number of revisions when mode is Revision: write it like 10000'
    - expression: >-
        (type(variables.spec.maintenance.defragmentation.minFreeSize) == string ||
        type(variables.spec.maintenance.defragmentation.minFreeSize) == int ||
        type(variables.spec.maintenance.defragmentation.minFreeSize) == double ||
        type(variables.spec.maintenance.defragmentation.minFreeSize) == bool) &&
        isQuantity(string(variables.spec.maintenance.defragmentation.minFreeSize)) &&
        !quantity(string(variables.spec.maintenance.defragmentation.minFreeSize)).isLessThan(quantity("0"))
      message: 'spec.maintenance.defragmentation.minFreeSize must be a quantity: write it like 100m, 1 or 512Mi'
    - expression: >-
        (variables.spec.tls.mode == "Provided") == (has(variables.spec.tls.caSecretName) &&
        variables.spec.tls.caSecretName != null)
      message: spec.tls.caSecretName is needed when spec.tls.mode is Provided, and only then
    - expression: '!variables.spec.auth.enabled || variables.spec.tls.mode != "Disabled"'
      message: spec.auth.enabled needs TLS, and spec.tls.mode is Disabled
    - expression: variables.spec.?options.orValue({}).all(k, k != "auth-token" || variables.spec.tls.clientAuth != "Disabled")
      messageExpression: >-
        "spec.options." + variables.spec.?options.orValue({}).filter(k, !(k != "auth-token" ||
        variables.spec.tls.clientAuth != "Disabled"))[0] + " cannot be set while spec.tls.clientAuth is Disabled,
        because quorate then logs in with a token of its own"
    - expression: >-
        variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && variables.spec.tls.clientAuth ==
        "Disabled").map(u, u.name).all(k, false)
      messageExpression: >-
        "spec.auth.users." + variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" &&
        variables.spec.tls.clientAuth == "Disabled").map(u, u.name).filter(k, !(false))[0] + " must have method
        Password, because spec.tls.clientAuth is Disabled"
    - expression: >-
        variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && (has(u.passwordSecretName) &&
        u.passwordSecretName != null)).map(u, u.name).all(k, false)
      messageExpression: >-
        "spec.auth.users." + variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" &&
        (has(u.passwordSecretName) && u.passwordSecretName != null)).map(u, u.name).filter(k, !(false))[0] + " has a
        passwordSecretName, so it must have method Password"
    - expression: >-
        variables.spec.?podTemplate.?metadata.?labels.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.podTemplate.metadata.labels." + variables.spec.?podTemplate.?metadata.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?podTemplate.?metadata.?labels.orValue({}).all(k,
        variables.spec.?podTemplate.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))
      messageExpression: >-
        "spec.podTemplate.metadata.labels." + variables.spec.?podTemplate.?metadata.?labels.orValue({}).filter(k,
        !(variables.spec.?podTemplate.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")))[0]
        + " must be at most 63 letters, digits and -_. that start and end with a letter or digit"
    - expression: >-
        variables.spec.?podTemplate.?metadata.?annotations.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.podTemplate.metadata.annotations." +
        variables.spec.?podTemplate.?metadata.?annotations.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?rollout.?canary.?metadata.?labels.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.rollout.canary.metadata.labels." + variables.spec.?rollout.?canary.?metadata.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?rollout.?canary.?metadata.?labels.orValue({}).all(k,
        variables.spec.?rollout.?canary.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))
      messageExpression: >-
        "spec.rollout.canary.metadata.labels." + variables.spec.?rollout.?canary.?metadata.?labels.orValue({}).filter(k,
        !(variables.spec.?rollout.?canary.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")))[0]
        + " must be at most 63 letters, digits and -_. that start and end with a letter or digit"
    - expression: >-
        variables.spec.?rollout.?canary.?metadata.?annotations.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.rollout.canary.metadata.annotations." +
        variables.spec.?rollout.?canary.?metadata.?annotations.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: spec.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: spec.etcd.quorate.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: termination.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - etcd.quorate.dev
        apiVersions:
          - '*'
        resources:
          - etcdclusters
        operations:
          - DELETE
        scope: '*'
  validations:
    - expression: oldObject.spec.terminationPolicy != "DoNotTerminate" || namespaceObject.status.phase == "Terminating"
      message: 'spec.terminationPolicy is DoNotTerminate: set it to Retain or Delete first'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: termination.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: termination.etcd.quorate.dev
  validationActions:
    - Deny
