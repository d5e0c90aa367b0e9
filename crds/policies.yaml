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
        ["advertise-client-urls","auto-tls","cert-file","client-cert-auth","client-cert-file","client-key-file","config-file","data-dir","discovery","discovery-endpoints","discovery-srv","discovery-token","experimental-peer-skip-client-san-verification","force-new-cluster","initial-advertise-peer-urls","initial-cluster","initial-cluster-state","initial-cluster-token","key-file","listen-client-urls","listen-metrics-urls","listen-peer-urls","name","peer-auto-tls","peer-cert-file","peer-client-cert-auth","peer-client-cert-file","peer-client-key-file","peer-key-file","peer-skip-client-san-verification","peer-trusted-ca-file","proxy","strict-reconfig-check","trusted-ca-file","unsafe-no-fsync","wal-dir"]
    - name: pod
      expression: variables.spec.?podTemplate.?spec.orValue({})
    - name: env
      expression: variables.pod.?env.orValue([]).map(e, string(e.?name.orValue("")))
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
        dyn(object.spec).?rollout.?via.orValue([]).all(v,
        v.matches("^v?(0|[1-9][0-9]{0,2})([.](0|[1-9][0-9]{0,2})){2}$") &&
        v.matches("^v?3[.](5[.]([6-9]|[0-9]{2,})|([6-9]|[0-9]{2,})[.][0-9]+)$"))
      message: 'spec.rollout.via must list whole versions from 3.5.6 on: write it like ["3.5.37", "3.6.17"]'
    - expression: >-
        !dyn(object.spec).?rollout.?via.orValue([]).all(v,
        v.matches("^v?(0|[1-9][0-9]{0,2})([.](0|[1-9][0-9]{0,2})){2}$") &&
        v.matches("^v?3[.](5[.]([6-9]|[0-9]{2,})|([6-9]|[0-9]{2,})[.][0-9]+)$")) ||
        !string(dyn(object.spec).version).matches("^v?(0|[1-9][0-9]{0,2})([.](0|[1-9][0-9]{0,2})){2}$") ||
        ((dyn(object.spec).?rollout.?via.orValue([]) + [string(dyn(object.spec).version)]).map(v, (int(v.split(".")[1])
        * 1000 + int(v.split(".")[2]))).isSorted() || (dyn(object.spec).?rollout.?via.orValue([]) +
        [string(dyn(object.spec).version)]).map(v, -(int(v.split(".")[1]) * 1000 + int(v.split(".")[2]))).isSorted()) &&
        dyn(object.spec).?rollout.?via.orValue([]).all(v, dyn(object.spec).?rollout.?via.orValue([]).exists_one(w,
        (int(w.split(".")[1]) * 1000 + int(w.split(".")[2])) == (int(v.split(".")[1]) * 1000 + int(v.split(".")[2]))))
      message: spec.rollout.via must list each version once, in the order that leads to spec.version, and none beyond it
    - expression: >-
        (type(variables.spec.storage.size) == string || type(variables.spec.storage.size) == int ||
        type(variables.spec.storage.size) == double || type(variables.spec.storage.size) == bool) &&
        isQuantity(string(variables.spec.storage.size)) &&
        !quantity(string(variables.spec.storage.size)).isLessThan(quantity("128Mi"))
      message: 'spec.storage.size must be a quantity of at least 128Mi: write it like 8Gi'
    - expression: >-
        !((type(variables.spec.storage.size) == string || type(variables.spec.storage.size) == int ||
        type(variables.spec.storage.size) == double || type(variables.spec.storage.size) == bool) &&
        isQuantity(string(variables.spec.storage.size)) &&
        !quantity(string(variables.spec.storage.size)).isLessThan(quantity("0"))) ||
        (type((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size)) == string ||
        type((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size)) == int ||
        type((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size)) == double ||
        type((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size)) == bool) &&
        isQuantity(string((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size))) &&
        !quantity(string((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize :
        variables.spec.storage.size))).isLessThan(quantity(string(variables.spec.storage.size)))
      message: 'spec.storage.maxSize must be a quantity of at least spec.storage.size: write it like 32Gi'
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
    - expression: >-
        variables.spec.?backup.?resources.?requests.orValue({}).all(k,
        (type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])).isLessThan(quantity("0")))
      messageExpression: >-
        "spec.backup.resources.requests." + variables.spec.?backup.?resources.?requests.orValue({}).filter(k,
        !((type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])).isLessThan(quantity("0"))))[0] + "
        must be a quantity: write it like 100m, 1 or 512Mi"
    - expression: >-
        variables.spec.?backup.?resources.?requests.orValue({}).all(k, k != "memory" ||
        (type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])).isLessThan(quantity("1Mi")))
      messageExpression: >-
        "spec.backup.resources.requests." + variables.spec.?backup.?resources.?requests.orValue({}).filter(k, !(k !=
        "memory" || (type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?requests.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?requests.orValue({})[k])).isLessThan(quantity("1Mi"))))[0] +
        " must be at least 1Mi: a bare number is bytes and m is thousandths, so write it like 512Mi"
    - expression: >-
        variables.spec.?backup.?resources.?limits.orValue({}).all(k,
        (type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])).isLessThan(quantity("0")))
      messageExpression: >-
        "spec.backup.resources.limits." + variables.spec.?backup.?resources.?limits.orValue({}).filter(k,
        !((type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])).isLessThan(quantity("0"))))[0] + "
        must be a quantity: write it like 100m, 1 or 512Mi"
    - expression: >-
        variables.spec.?backup.?resources.?limits.orValue({}).all(k, k != "memory" ||
        (type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])).isLessThan(quantity("1Mi")))
      messageExpression: >-
        "spec.backup.resources.limits." + variables.spec.?backup.?resources.?limits.orValue({}).filter(k, !(k !=
        "memory" || (type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == string ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == int ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == double ||
        type(variables.spec.?backup.?resources.?limits.orValue({})[k]) == bool) &&
        isQuantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])) &&
        !quantity(string(variables.spec.?backup.?resources.?limits.orValue({})[k])).isLessThan(quantity("1Mi"))))[0] + "
        must be at least 1Mi: a bare number is bytes and m is thousandths, so write it like 512Mi"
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
        variables.pod.?containers.orValue([]).filter(i, i.?name.orValue("") == "etcd").map(i,
        string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.containers." + variables.pod.?containers.orValue([]).filter(i, i.?name.orValue("") ==
        "etcd").map(i, string(i.?name.orValue(""))).filter(k, !(false))[0] + " is the name of etcd's own container"
    - expression: >-
        variables.pod.?containers.orValue([]).filter(i, i.?ports.orValue([]).exists(p, p.?containerPort.orValue(0) in
        [2379,2380,2381])).map(i, string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.containers." + variables.pod.?containers.orValue([]).filter(i,
        i.?ports.orValue([]).exists(p, p.?containerPort.orValue(0) in [2379,2380,2381])).map(i,
        string(i.?name.orValue(""))).filter(k, !(false))[0] + " listens on a port from 2379 to 2381, which are etcd's"
    - expression: >-
        variables.pod.?initContainers.orValue([]).filter(i, i.?name.orValue("") == "etcd").map(i,
        string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.initContainers." + variables.pod.?initContainers.orValue([]).filter(i,
        i.?name.orValue("") == "etcd").map(i, string(i.?name.orValue(""))).filter(k, !(false))[0] + " is the name of
        etcd's own container"
    - expression: >-
        variables.pod.?initContainers.orValue([]).filter(i, i.?ports.orValue([]).exists(p, p.?containerPort.orValue(0)
        in [2379,2380,2381])).map(i, string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.initContainers." + variables.pod.?initContainers.orValue([]).filter(i,
        i.?ports.orValue([]).exists(p, p.?containerPort.orValue(0) in [2379,2380,2381])).map(i,
        string(i.?name.orValue(""))).filter(k, !(false))[0] + " listens on a port from 2379 to 2381, which are etcd's"
    - expression: >-
        variables.pod.?volumes.orValue([]).filter(i, i.?name.orValue("") in ["data","tls"]).map(i,
        string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.volumes." + variables.pod.?volumes.orValue([]).filter(i, i.?name.orValue("") in
        ["data","tls"]).map(i, string(i.?name.orValue(""))).filter(k, !(false))[0] + " is the name of a volume that
        quorate defines"
    - expression: >-
        variables.pod.?volumeMounts.orValue([]).filter(i,
        string(i.?mountPath.orValue("")).matches("^([/.]*var[/.]*lib[/.]*etcd(/.*)?|[/.]*etc[/.]*etcd[/.]*tls(/.*)?|([/.]*usr([/.]*local([/.]*bin([/.]*etcd)?)?)?)?[/.]*|(.*/)?[.][.](/.*)?)$")).map(i,
        string(i.?name.orValue(""))).all(k, false)
      messageExpression: >-
        "spec.podTemplate.spec.volumeMounts." + variables.pod.?volumeMounts.orValue([]).filter(i,
        string(i.?mountPath.orValue("")).matches("^([/.]*var[/.]*lib[/.]*etcd(/.*)?|[/.]*etc[/.]*etcd[/.]*tls(/.*)?|([/.]*usr([/.]*local([/.]*bin([/.]*etcd)?)?)?)?[/.]*|(.*/)?[.][.](/.*)?)$")).map(i,
        string(i.?name.orValue(""))).filter(k, !(false))[0] + " must have a mountPath without .., outside /var/lib/etcd
        and /etc/etcd/tls, and not over etcd's program"
    - expression: '!(variables.pod.?dnsPolicy.orValue("") in ["Default", "None"]) || variables.pod.?dnsConfig.?searches.hasValue()'
      message: >-
        spec.podTemplate.spec.dnsPolicy needs dnsConfig.searches with the cluster's domain, because the members' names
        end in .svc
    - expression: >-
        !has(variables.spec.maintenance.quota) || variables.spec.maintenance.quota == null ||
        (type(variables.spec.maintenance.quota) == string || type(variables.spec.maintenance.quota) == int ||
        type(variables.spec.maintenance.quota) == double || type(variables.spec.maintenance.quota) == bool) &&
        isQuantity(string(variables.spec.maintenance.quota)) &&
        !quantity(string(variables.spec.maintenance.quota)).isLessThan(quantity("1Mi")) &&
        isQuantity(string((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize : variables.spec.storage.size))) &&
        !quantity(string((has(variables.spec.storage.maxSize) && variables.spec.storage.maxSize != null ?
        variables.spec.storage.maxSize :
        variables.spec.storage.size))).isLessThan(quantity(string(variables.spec.maintenance.quota)))
      message: >-
        spec.maintenance.quota must be a quantity from 1Mi up to spec.storage.size, or up to maxSize if that is set:
        write it like 2Gi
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
    - expression: '!has(variables.spec.tls.serverSecretName) || variables.spec.tls.mode != "Disabled"'
      message: spec.tls.serverSecretName needs TLS, and spec.tls.mode is Disabled
    - expression: >-
        variables.spec.tls.?plaintextClients.orValue("") != "Allowed" ||
        !string(variables.spec.version).matches("^v?3[.]5[.][67]$")
      message: >-
        spec.tls.plaintextClients can be Allowed only from etcd 3.5.8, since older versions can lock those clients out:
        raise spec.version
    - expression: >-
        variables.spec.?options.orValue({}).all(k, k != "auth-token" || variables.spec.tls.clientAuth != "Disabled" &&
        !(variables.spec.tls.mode == "Disabled" && variables.spec.auth.enabled))
      messageExpression: >-
        "spec.options." + variables.spec.?options.orValue({}).filter(k, !(k != "auth-token" ||
        variables.spec.tls.clientAuth != "Disabled" && !(variables.spec.tls.mode == "Disabled" &&
        variables.spec.auth.enabled)))[0] + " cannot be set while clients present no certificate, because quorate then
        logs in with a token of its own"
    - expression: >-
        variables.env.all(k, k != "ETCD_AUTH_TOKEN" || !(variables.spec.tls.mode == "Disabled" &&
        variables.spec.auth.enabled))
      messageExpression: >-
        "spec.podTemplate.spec.env." + variables.env.filter(k, !(k != "ETCD_AUTH_TOKEN" || !(variables.spec.tls.mode ==
        "Disabled" && variables.spec.auth.enabled)))[0] + " cannot be set while clients present no certificate, because
        quorate then logs in with a token of its own"
    - expression: >-
        variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && variables.spec.tls.clientAuth ==
        "Disabled").map(u, u.name).all(k, false)
      messageExpression: >-
        "spec.auth.users." + variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" &&
        variables.spec.tls.clientAuth == "Disabled").map(u, u.name).filter(k, !(false))[0] + " must have method
        Password, because spec.tls.clientAuth is Disabled"
    - expression: >-
        variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && (variables.spec.tls.mode ==
        "Disabled" && variables.spec.auth.enabled)).map(u, u.name).all(k, false)
      messageExpression: >-
        "spec.auth.users." + variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" &&
        (variables.spec.tls.mode == "Disabled" && variables.spec.auth.enabled)).map(u, u.name).filter(k, !(false))[0] +
        " must have method Password, because spec.tls.mode is Disabled"
    - expression: >-
        variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" && (has(u.passwordSecretName) &&
        u.passwordSecretName != null)).map(u, u.name).all(k, false)
      messageExpression: >-
        "spec.auth.users." + variables.spec.auth.?users.orValue([]).filter(u, u.method != "Password" &&
        (has(u.passwordSecretName) && u.passwordSecretName != null)).map(u, u.name).filter(k, !(false))[0] + " has a
        passwordSecretName, so it must have method Password"
    - expression: '!has(variables.spec.site) || !(size((object.metadata.name + "-" + string(variables.spec.site.name))) > 48)'
      message: 'spec.site.name is too long: with the cluster''s name it may have at most 47 characters'
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)) != "" && !(variables.spec.site.expose.?host.orValue(null) == null ? ""
        : string(variables.spec.site.expose.host)).matches("^[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*$") &&
        (!(variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)).replace("$(member)", (object.metadata.name + "-" +
        string(variables.spec.site.name)) +
        "-999999").matches("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$") ||
        size((variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)).replace("$(member)", (object.metadata.name + "-" +
        string(variables.spec.site.name)) + "-999999")) > 253))
      message: >-
        spec.site.expose.host must be a lower-case host name without a scheme or a port, with at most 63 characters
        between dots: write it like $(member).etcd.example.com
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)).endsWith(".svc"))
      message: 'spec.site.expose.host must not end in .svc: to use the Services'' own names, omit it and set the type ClusterIP'
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)) != "" && !(variables.spec.site.expose.?host.orValue(null) == null ? ""
        : string(variables.spec.site.expose.host)).contains("$(member)") && variables.spec.site.expose.type !=
        "NodePort")
      message: spec.site.expose.host must contain $(member), because members can share a host only with the type NodePort
    - expression: >-
        !has(variables.spec.site) || size(variables.spec.site.expose.?annotations.orValue({}).filter(k,
        !k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        || k.startsWith("etcd.quorate.dev/"))) == 0
      messageExpression: >-
        "spec.site.expose.annotations." + variables.spec.site.expose.?annotations.orValue({}).filter(k,
        !k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        || k.startsWith("etcd.quorate.dev/"))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.type != "ClusterIP" ||
        (variables.spec.site.expose.?host.orValue(null) == null ? "" : string(variables.spec.site.expose.host)) != "")
        && variables.spec.tls.mode == "Disabled")
      message: >-
        spec.tls.mode cannot be Disabled while spec.site.expose lets connections in from outside the Kubernetes cluster:
        turn TLS on first
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.type != "ClusterIP" ||
        (variables.spec.site.expose.?host.orValue(null) == null ? "" : string(variables.spec.site.expose.host)) != "")
        && variables.spec.tls.clientAuth == "Disabled")
      message: >-
        spec.tls.clientAuth cannot be Disabled while spec.site.expose lets connections in from outside the Kubernetes
        cluster: give the clients certificates first
    - expression: >-
        !has(variables.spec.site) || !((variables.spec.site.expose.type != "ClusterIP" ||
        (variables.spec.site.expose.?host.orValue(null) == null ? "" : string(variables.spec.site.expose.host)) != "")
        && variables.spec.tls.?plaintextClients.orValue("") == "Allowed")
      message: >-
        spec.tls.plaintextClients cannot be Allowed while spec.site.expose lets connections in from outside the
        Kubernetes cluster: move the clients to TLS first
    - expression: '!has(variables.spec.site) || !("max-learners" in variables.spec.?options.orValue({}))'
      message: spec.options.max-learners is set by quorate in a cluster with spec.site
    - expression: '!has(variables.spec.site) || !("ETCD_MAX_LEARNERS" in variables.env)'
      message: spec.podTemplate.spec.env.ETCD_MAX_LEARNERS is set by quorate in a cluster with spec.site
    - expression: >-
        !has(variables.spec.site) || size(variables.spec.?services.orValue([]).filter(s,
        string(s.?fullName.orValue(object.metadata.name + "-" + s.name)).matches("^" + (object.metadata.name + "-" +
        string(variables.spec.site.name)) + "-[0-9]+$")).map(s, string(s.name))) == 0
      messageExpression: >-
        "spec.services." + variables.spec.?services.orValue([]).filter(s,
        string(s.?fullName.orValue(object.metadata.name + "-" + s.name)).matches("^" + (object.metadata.name + "-" +
        string(variables.spec.site.name)) + "-[0-9]+$")).map(s, string(s.name))[0] + " has the name of a member of
        spec.site"
    - expression: >-
        !has(variables.spec.site) || !(oldObject == null ? has(variables.spec.adopt) : !(oldObject != null &&
        has(dyn(oldObject.spec).site)) && (oldObject.metadata.?annotations[?"etcd.quorate.dev/adoption"].hasValue() ||
        has(variables.spec.adopt) && !dyn(oldObject).?status.?clusterID.hasValue()))
      message: 'spec.site cannot be set until the adoption has ended: add it then, or remove spec.adopt if it has ended'
    - expression: >-
        !has(variables.spec.site) || !((oldObject != null && has(dyn(oldObject.spec).site)) &&
        (dyn(oldObject.spec).site.expose.type != "ClusterIP" || (dyn(oldObject.spec).site.expose.?host.orValue(null) ==
        null ? "" : string(dyn(oldObject.spec).site.expose.host)) != "") && !(variables.spec.site.expose.type !=
        "ClusterIP" || (variables.spec.site.expose.?host.orValue(null) == null ? "" :
        string(variables.spec.site.expose.host)) != "") && size(dyn(oldObject).?status.?sites.orValue([])) > 1)
      message: >-
        spec.site.expose cannot be ClusterIP without a host while the cluster has another site, which uses the exposed
        addresses
    - expression: >-
        !(oldObject != null && has(dyn(oldObject.spec).site)) || variables.spec.?site.?name.orValue("") ==
        dyn(oldObject.spec).site.name || dyn(oldObject).?status.?conditions.orValue([]).exists(c, c.reason ==
        "PreCheckFailed" && c.message.matches("spec[.]site([.]name must be|[.]name is too long| cannot be set)")) ||
        has(variables.spec.site) && dyn(oldObject.spec).site.?invitationSecretName.orValue(null) != null &&
        !dyn(oldObject).?status.?clusterID.hasValue()
      messageExpression: >-
        "spec.site cannot be removed or renamed, because the members are named after it: set spec.site.name to " +
        string(dyn(oldObject.spec).site.name)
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
    - expression: >-
        variables.spec.?inheritedMetadata.?labels.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.inheritedMetadata.labels." + variables.spec.?inheritedMetadata.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?inheritedMetadata.?labels.orValue({}).all(k,
        variables.spec.?inheritedMetadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))
      messageExpression: >-
        "spec.inheritedMetadata.labels." + variables.spec.?inheritedMetadata.?labels.orValue({}).filter(k,
        !(variables.spec.?inheritedMetadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")))[0]
        + " must be at most 63 letters, digits and -_. that start and end with a letter or digit"
    - expression: >-
        variables.spec.?inheritedMetadata.?annotations.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.inheritedMetadata.annotations." + variables.spec.?inheritedMetadata.?annotations.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?inheritedMetadata.?labels.orValue({}).all(k, !(k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"]))
      messageExpression: >-
        "spec.inheritedMetadata.labels." + variables.spec.?inheritedMetadata.?labels.orValue({}).filter(k, !(!(k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])))[0] + " is a label by which quorate finds its
        objects"
    - expression: >-
        variables.spec.?storage.?metadata.?labels.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.storage.metadata.labels." + variables.spec.?storage.?metadata.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?storage.?metadata.?labels.orValue({}).all(k,
        variables.spec.?storage.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))
      messageExpression: >-
        "spec.storage.metadata.labels." + variables.spec.?storage.?metadata.?labels.orValue({}).filter(k,
        !(variables.spec.?storage.?metadata.?labels.orValue({})[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")))[0]
        + " must be at most 63 letters, digits and -_. that start and end with a letter or digit"
    - expression: >-
        variables.spec.?storage.?metadata.?annotations.orValue({}).all(k,
        k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/"))
      messageExpression: >-
        "spec.storage.metadata.annotations." + variables.spec.?storage.?metadata.?annotations.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0] + " must be a valid key outside etcd.quorate.dev/"
    - expression: >-
        variables.spec.?storage.?metadata.?labels.orValue({}).all(k, !(k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"]))
      messageExpression: >-
        "spec.storage.metadata.labels." + variables.spec.?storage.?metadata.?labels.orValue({}).filter(k, !(!(k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])))[0] + " is a label by which quorate finds its
        objects"
    - expression: >-
        variables.spec.?services.orValue([]).filter(s, has(s.fullName) && (s.fullName.matches("^" + object.metadata.name
        + "-(client|[0-9]+)$") || !variables.spec.?services.orValue([]).exists_one(t,
        t.?fullName.orValue(object.metadata.name + "-" + t.name) == s.fullName))).map(s, s.name).all(k, false)
      messageExpression: >-
        "spec.services." + variables.spec.?services.orValue([]).filter(s, has(s.fullName) && (s.fullName.matches("^" +
        object.metadata.name + "-(client|[0-9]+)$") || !variables.spec.?services.orValue([]).exists_one(t,
        t.?fullName.orValue(object.metadata.name + "-" + t.name) == s.fullName))).map(s, s.name).filter(k, !(false))[0]
        + " has a fullName that the client Service, a member or another of these Services has"
    - expression: >-
        variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))) > 0).map(s, s.name + ".labels." + s.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0]).all(k, false)
      messageExpression: >-
        "spec.services." + variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))) > 0).map(s, s.name + ".labels." + s.?labels.orValue({}).filter(k,
        !(k.matches("^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$")
        && !k.startsWith("etcd.quorate.dev/")))[0]).filter(k, !(false))[0] + " must be a valid key outside
        etcd.quorate.dev/"
    - expression: >-
        variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k,
        !s.labels[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))) > 0).map(s, s.name + ".labels." +
        s.?labels.orValue({}).filter(k,
        !s.labels[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))[0]).all(k, false)
      messageExpression: >-
        "spec.services." + variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k,
        !s.labels[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))) > 0).map(s, s.name + ".labels." +
        s.?labels.orValue({}).filter(k,
        !s.labels[k].matches("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))[0]).filter(k, !(false))[0] + " must
        be at most 63 letters, digits and -_. that start and end with a letter or digit"
    - expression: >-
        variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k, k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])) > 0).map(s, s.name + ".labels." +
        s.?labels.orValue({}).filter(k, k in ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])[0]).all(k,
        false)
      messageExpression: >-
        "spec.services." + variables.spec.?services.orValue([]).filter(s, size(s.?labels.orValue({}).filter(k, k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])) > 0).map(s, s.name + ".labels." +
        s.?labels.orValue({}).filter(k, k in
        ["app.kubernetes.io/managed-by","app.kubernetes.io/instance"])[0]).filter(k, !(false))[0] + " is a label by
        which quorate finds its objects"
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
  name: version.etcd.quorate.dev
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
  failurePolicy: Ignore
  validations:
    - message: etcd 3.6.0 to 3.6.3 can fail to start when a member replays a promotion, so use 3.6.4 or a later version
      expression: '!string(dyn(object.spec).version).matches("^v?3[.]6[.][0-3]$")'
    - message: etcd's upgrade guide asks for 3.5.32 or a later 3.5 on every member before 3.6
      expression: >-
        oldObject == null || !string(dyn(oldObject.spec).version).matches("^v?3[.]5[.](2[6-9]|3[01])$") ||
        !string(dyn(object.spec).version).matches("^v?3[.]6[.].*$")
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: version.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: version.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: memory.etcd.quorate.dev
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
  failurePolicy: Ignore
  variables:
    - name: spec
      expression: dyn(object.spec)
    - name: limit
      expression: variables.spec.?resources.?limits.?memory.orValue(null)
    - name: maxSize
      expression: variables.spec.storage.?maxSize.orValue(null)
    - name: explicit
      expression: variables.spec.?options[?"quota-backend-bytes"].or(variables.spec.maintenance.?quota).orValue(null)
    - name: share
      expression: >-
        quantity(string(variables.maxSize != null ? variables.maxSize :
        variables.spec.storage.size)).asApproximateFloat() * 0.25
    - name: quota
      expression: >-
        variables.explicit != null ? quantity(string(variables.explicit)).asApproximateFloat() : variables.share <
        8589934592.0 ? variables.share : 8589934592.0
  validations:
    - expression: '!(variables.limit != null) || 2.0 * quantity(string(variables.limit)).asApproximateFloat() >= variables.quota'
      messageExpression: >-
        "spec.resources.limits.memory (" + string(variables.limit) + ") is less than half of the " +
        string(int(variables.quota / 1048576.0)) + " MiB that the database may reach, so etcd can be OOM-killed long
        before it is full: raise the limit, or set a smaller spec.maintenance.quota"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: memory.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: memory.etcd.quorate.dev
  validationActions:
    - Warn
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: prefixes.etcd.quorate.dev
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
  failurePolicy: Ignore
  validations:
    - message: >-
        this etcd lets a user read keys outside its prefixes (CVE-2026-73499), so raise spec.version to a release with
        the fix: 3.5.33, 3.6.14, 3.7.1 or a later patch
      expression: >-
        !(object.spec.auth.enabled && (size(object.spec.auth.?grants.orValue([])) > 0 ||
        object.spec.auth.?users.orValue([]).exists(u, has(u.permissions))) &&
        string(dyn(object.spec).version).matches("^v?3[.](5[.](0|1|2|3|4|5|6|7|8|9|10|11|12|13|14|15|16|17|18|19|20|21|22|23|24|25|26|27|28|29|30|31|32)|6[.](0|1|2|3|4|5|6|7|8|9|10|11|12|13)|7[.](0))$"))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: prefixes.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: prefixes.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: changes.etcd.quorate.dev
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
          - UPDATE
        scope: '*'
  failurePolicy: Ignore
  matchConditions:
    - name: spec-changed
      expression: object.spec != oldObject.spec
  variables:
    - name: before
      expression: dyn(oldObject.spec)
    - name: after
      expression: dyn(object.spec)
    - name: status
      expression: dyn(oldObject).?status.orValue({})
    - name: otherSites
      expression: variables.status.?sites.orValue([]).filter(s, s.name != variables.after.?site.?name.orValue(""))
    - name: jumps
      expression: >-
        size(variables.after.rollout.?via.orValue([])) == 0 && !((int(string(variables.after.version).split(".")[1]) -
        int(string(variables.before.version).split(".")[1])) in [-1, 0, 1])
    - name: runs
      expression: variables.after.replicas > 0 && has(variables.status.clusterID) && !variables.jumps
    - name: template
      expression: >-
        (((string(variables.before.version).replace("v", "")) != (string(variables.after.version).replace("v", ""))) ?
        ["version"] : []) + (((variables.before.image) != (variables.after.image)) ? ["image"] : []) +
        ((((quantity(string(variables.after.resources.?limits.?cpu.orValue("1E"))).isLessThan(quantity(string(variables.before.resources.?limits.?cpu.orValue("1E")))))
        ||
        (quantity(string(variables.after.resources.?requests.?cpu.or(variables.after.resources.?limits.?cpu).orValue("0"))).isLessThan(quantity(string(variables.before.resources.?requests.?cpu.or(variables.before.resources.?limits.?cpu).orValue("0")))))
        ||
        (quantity(string(variables.after.resources.?limits.?memory.orValue("1E"))).isLessThan(quantity(string(variables.before.resources.?limits.?memory.orValue("1E")))))
        ||
        (quantity(string(variables.after.resources.?requests.?memory.or(variables.after.resources.?limits.?memory).orValue("0"))).isLessThan(quantity(string(variables.before.resources.?requests.?memory.or(variables.before.resources.?limits.?memory).orValue("0")))))
        || ((size(variables.before.resources.?limits.orValue({}))) !=
        (size(variables.after.resources.?limits.orValue({})))) ||
        ((quantity(string(variables.before.resources.?requests.?cpu.or(variables.before.resources.?limits.?cpu).orValue("0"))).compareTo(quantity(string(variables.before.resources.?limits.?cpu.orValue("1E"))))
        == 0 &&
        quantity(string(variables.before.resources.?requests.?memory.or(variables.before.resources.?limits.?memory).orValue("0"))).compareTo(quantity(string(variables.before.resources.?limits.?memory.orValue("1E"))))
        == 0) !=
        (quantity(string(variables.after.resources.?requests.?cpu.or(variables.after.resources.?limits.?cpu).orValue("0"))).compareTo(quantity(string(variables.after.resources.?limits.?cpu.orValue("1E"))))
        == 0 &&
        quantity(string(variables.after.resources.?requests.?memory.or(variables.after.resources.?limits.?memory).orValue("0"))).compareTo(quantity(string(variables.after.resources.?limits.?memory.orValue("1E"))))
        == 0)) || (variables.after.rollout.method == "Replace" && ((size(variables.before.resources.?limits.orValue({}))
        != size(variables.after.resources.?limits.orValue({})) ||
        variables.after.resources.?limits.orValue({}).exists(k, !(k in variables.before.resources.?limits.orValue({}))
        || (string(variables.before.resources.?limits.orValue({})[k])) !=
        (string(variables.after.resources.?limits.orValue({})[k])))) ||
        (size(variables.before.resources.?requests.orValue({})) != size(variables.after.resources.?requests.orValue({}))
        || variables.after.resources.?requests.orValue({}).exists(k, !(k in
        variables.before.resources.?requests.orValue({})) ||
        (string(variables.before.resources.?requests.orValue({})[k])) !=
        (string(variables.after.resources.?requests.orValue({})[k])))))))) ? ["resources"] : []) +
        ((size(variables.before.?options.orValue({})) != size(variables.after.?options.orValue({})) ||
        variables.after.?options.orValue({}).exists(k, !(k in variables.before.?options.orValue({})) ||
        (string(variables.before.?options.orValue({})[k])) != (string(variables.after.?options.orValue({})[k])))) ?
        ["options"] : []) + (((((variables.before.?podTemplate.?spec.?nodeSelector.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?nodeSelector.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?affinity.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?affinity.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?tolerations.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?tolerations.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?topologySpreadConstraints.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?topologySpreadConstraints.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?priorityClassName.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?priorityClassName.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?imagePullSecrets.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?imagePullSecrets.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?securityContext.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?securityContext.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?serviceAccountName.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?serviceAccountName.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?schedulerName.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?schedulerName.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?runtimeClassName.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?runtimeClassName.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?dnsPolicy.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?dnsPolicy.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?dnsConfig.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?dnsConfig.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?hostAliases.orValue([])) !=
        (variables.after.?podTemplate.?spec.?hostAliases.orValue([]))) ||
        ((variables.before.?podTemplate.?spec.?env.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?env.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?containerSecurityContext.orValue(null)) !=
        (variables.after.?podTemplate.?spec.?containerSecurityContext.orValue(null))) ||
        ((variables.before.?podTemplate.?spec.?containers.orValue([])) !=
        (variables.after.?podTemplate.?spec.?containers.orValue([]))) ||
        ((variables.before.?podTemplate.?spec.?initContainers.orValue([])) !=
        (variables.after.?podTemplate.?spec.?initContainers.orValue([]))) ||
        ((variables.before.?podTemplate.?spec.?volumes.orValue([])) !=
        (variables.after.?podTemplate.?spec.?volumes.orValue([]))) ||
        ((variables.before.?podTemplate.?spec.?volumeMounts.orValue([])) !=
        (variables.after.?podTemplate.?spec.?volumeMounts.orValue([]))))) ? ["podTemplate.spec"] : []) +
        ((([variables.before.placement.spread, variables.before.placement.topologyKey]) !=
        ([variables.after.placement.spread, variables.after.placement.topologyKey])) ? ["placement"] : []) +
        (((variables.before.tls.mode != "Disabled" && variables.before.tls.clientAuth == "Disabled") !=
        (variables.after.tls.mode != "Disabled" && variables.after.tls.clientAuth == "Disabled")) ? ["tls.clientAuth"] :
        []) + ((((variables.before.tls.?serverSecretName.orValue(null) != null)) !=
        ((variables.after.tls.?serverSecretName.orValue(null) != null))) ? ["tls.serverSecretName"] : []) +
        (((variables.before.auth.enabled) != (variables.after.auth.enabled) && !(variables.before.tls.mode != "Disabled"
        && variables.before.tls.clientAuth == "Disabled" && variables.after.tls.mode != "Disabled" &&
        variables.after.tls.clientAuth == "Disabled")) ? ["auth.enabled"] : []) +
        (((((variables.before.maintenance.?quota.orValue(null) != null) ?
        string(variables.before.maintenance.?quota.value()) : "")) !=
        (((variables.after.maintenance.?quota.orValue(null) != null) ?
        string(variables.after.maintenance.?quota.value()) : ""))) ? ["maintenance.quota"] : []) +
        (((variables.before.maintenance.compaction.mode == "Disabled" ? "" :
        variables.before.maintenance.compaction.mode + string(variables.before.maintenance.compaction.retention)) !=
        (variables.after.maintenance.compaction.mode == "Disabled" ? "" : variables.after.maintenance.compaction.mode +
        string(variables.after.maintenance.compaction.retention))) ? ["maintenance.compaction"] : [])
    - name: byReplacement
      expression: >-
        variables.after.rollout.method == "Replace" && int(string(variables.after.version).split(".")[1]) >=
        int(string(variables.before.version).split(".")[1])
    - name: replaced
      expression: >-
        (((variables.before.storage.?storageClassName.orValue(null)) !=
        (variables.after.storage.?storageClassName.orValue(null))) ? ["storage.storageClassName"] : []) +
        ((quantity(string(variables.after.storage.size)).isLessThan(quantity(string(variables.before.storage.size)))) ?
        ["storage.size"] : []) + (variables.byReplacement ? variables.template : [])
    - name: restarted
      expression: >-
        size(variables.replaced) > 0 ? [] : variables.template +
        ((quantity(string(variables.after.storage.size)).isGreaterThan(quantity(string(variables.before.storage.size)))
        && !(variables.after.maintenance.?quota.orValue(null) != null) && !("quota-backend-bytes" in
        variables.after.?options.orValue({})) &&
        quantity(string(variables.before.storage.size)).isLessThan(quantity("32Gi"))) ? ["storage.size"] : []) +
        (((has(variables.before.site) && (variables.before.site.expose.type != "ClusterIP" ||
        (variables.before.site.expose.?host.orValue(null) == null ? "" : string(variables.before.site.expose.host)) !=
        "") ? string(variables.before.site.expose.type) + ((variables.before.site.expose.?host.orValue(null) != null) ?
        string(variables.before.site.expose.?host.value()) : "") : "") != (has(variables.after.site) &&
        (variables.after.site.expose.type != "ClusterIP" || (variables.after.site.expose.?host.orValue(null) == null ?
        "" : string(variables.after.site.expose.host)) != "") ? string(variables.after.site.expose.type) +
        ((variables.after.site.expose.?host.orValue(null) != null) ? string(variables.after.site.expose.?host.value()) :
        "") : "") || !(has(variables.before.site)) && (has(variables.after.site)) &&
        int(string(variables.after.version).split(".")[1]) >= 6) ? ["site"] : []) + ((!(variables.before.tls.mode !=
        "Disabled") && (variables.after.tls.mode != "Disabled")) ? ["tls.mode"] : []) + ((variables.before.tls.mode !=
        "Disabled" && (!(variables.before.tls.mode != "Disabled") || variables.before.tls.?plaintextClients.orValue("")
        == "Allowed") != (!(variables.after.tls.mode != "Disabled") || variables.after.tls.?plaintextClients.orValue("")
        == "Allowed")) ? ["tls.plaintextClients"] : []) + ((variables.before.tls.mode != "Disabled" &&
        (((variables.before.tls.?caSecretName.orValue(null) != null) ?
        string(variables.before.tls.?caSecretName.value()) : "")) != (((variables.after.tls.?caSecretName.orValue(null)
        != null) ? string(variables.after.tls.?caSecretName.value()) : ""))) ? ["tls.caSecretName"] : [])
    - name: unless
      expression: >-
        variables.status.?reason.orValue("") in ["RolloutRolledBack", "PreCheckFailed"] ? ", unless it returns to the
        spec that they run" : ""
    - name: users
      expression: >-
        (variables.before.auth.enabled ? variables.before.auth.?users.orValue([]).map(u, string(u.name)) :
        []).filter(name, !(name in (variables.after.auth.enabled ? variables.after.auth.?users.orValue([]).map(u,
        string(u.name)) : [])))
    - name: services
      expression: >-
        (variables.before.?services.orValue([]).map(s, string(s.?fullName.orValue(object.metadata.name + "-" +
        s.name)))).filter(name, !(name in (variables.after.?services.orValue([]).map(s,
        string(s.?fullName.orValue(object.metadata.name + "-" + s.name))))))
    - name: withdrawn
      expression: >-
        variables.before.auth.?grants.orValue([]).map(g, g.namespaces.filter(n,
        !variables.after.auth.?grants.orValue([]).exists(h, n in h.namespaces && g.prefix.replace("$(namespace)",
        n).startsWith(h.prefix.replace("$(namespace)", n)))).map(n, string(n)).join(", ")).filter(names, names != "")
  validations:
    - expression: '!(variables.runs && size(variables.replaced) > 0)'
      messageExpression: >-
        "This change of " + (variables.replaced.join(", ")) + " replaces every member and its PVC" + (variables.replaced
        == ["storage.storageClassName"] && !(variables.before.storage.?storageClassName.orValue(null) != null) ? ",
        unless their PVCs have that class" : "") + "" + (variables.unless) + ". For the steps, run: kubectl quorate plan
        -f FILE"
    - expression: '!(variables.runs && size(variables.restarted) > 0)'
      messageExpression: >-
        "This change of " + (variables.restarted.join(", ")) + " restarts every member" + (variables.unless) + "." +
        (variables.after.replicas <= 2 ? " With one or two members, each restart is an outage." : "") + " For the steps,
        run: kubectl quorate plan -f FILE"
    - expression: >-
        !(variables.runs && !(size(variables.before.maintenance.?windows.orValue([])) == 0) &&
        (size(variables.after.maintenance.?windows.orValue([])) == 0) && variables.status.?rollout.?state.orValue("") ==
        "Pending")
      messageExpression: >-
        "This change removes the maintenance windows, so the rollout that waits for one starts now" +
        (size(variables.template) > 0 ? ", unless this change undoes it" : "") + "." + (variables.after.replicas <= 2 ?
        " With one or two members, each restart is an outage." : "") + " For the steps, run: kubectl quorate plan -f
        FILE"
    - expression: >-
        !(!(variables.before.replicas == 0) && (variables.after.replicas == 0) && !variables.otherSites.exists(s,
        s.primary))
      messageExpression: >-
        "replicas: 0 stops the cluster" + (variables.otherSites.exists(s, s.voters > 0) ? " once the other site has no
        voters" : "") + ". That is an outage until replicas is raised. The data is kept."
    - expression: >-
        !(!(variables.before.replicas == 0) && (variables.after.replicas == 0) && variables.otherSites.exists(s,
        s.primary))
      message: 'replicas: 0 removes this site''s members. The cluster and its data stay in the other site.'
    - expression: >-
        !(!(variables.before.?site.?role.orValue("") == "Leaving") && (variables.after.?site.?role.orValue("") ==
        "Leaving"))
      message: >-
        role: Leaving gives the cluster to the other site. This site's members are then removed, and their volumes
        deleted.
    - expression: '!(variables.before.?site.?role.orValue("") == "Voter" && variables.after.?site.?role.orValue("") == "Standby")'
      message: 'role: Standby gives the cluster to the other site. This site then has no voter, and takes no clients.'
    - expression: >-
        !(!(!(!(variables.before.tls.mode != "Disabled") || variables.before.tls.?plaintextClients.orValue("") ==
        "Allowed")) && (!(!(variables.after.tls.mode != "Disabled") || variables.after.tls.?plaintextClients.orValue("")
        == "Allowed")))
      message: This change cuts off the clients that connect without TLS.
    - expression: >-
        !(variables.before.tls.mode != "Disabled" && variables.before.tls.clientAuth == "Disabled" &&
        !(variables.after.tls.mode != "Disabled" && variables.after.tls.clientAuth == "Disabled"))
      message: This change cuts off the clients that present no certificate.
    - expression: '!(!(!variables.before.auth.enabled) && (!variables.after.auth.enabled))'
      message: >-
        This change turns authentication off. Every client that can connect, a removed user too, can then read and write
        all keys.
    - expression: '!(size(variables.users) > 0)'
      messageExpression: '"This change deletes these users and their Secrets: " + (variables.users.join(", ")) + "."'
    - expression: '!(variables.before.auth.enabled && size(variables.withdrawn) > 0)'
      messageExpression: >-
        "This change withdraws a grant from the EtcdUsers in these namespaces: " + (variables.withdrawn.join(", ")) +
        "."
    - expression: '!(size(variables.services) > 0)'
      messageExpression: '"This change deletes these Services: " + (variables.services.join(", ")) + "."'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: changes.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: changes.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: changes.restores.etcd.quorate.dev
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
          - etcdrestores
        operations:
          - CREATE
        scope: '*'
  failurePolicy: Ignore
  validations:
    - expression: '!(true)'
      messageExpression: >-
        "This restore replaces all data of " + (object.spec.clusterName) + ", with an outage. Everything that was
        written after its source is lost."
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: changes.restores.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: changes.restores.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: changes.key-restores.etcd.quorate.dev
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
          - etcdkeyrestores
        operations:
          - CREATE
        scope: '*'
  failurePolicy: Ignore
  validations:
    - expression: '!(!object.spec.dryRun)'
      messageExpression: >-
        "This restore overwrites and deletes keys of " + (object.spec.clusterName) + " under spec.prefix. To count them
        first, set spec.dryRun."
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: changes.key-restores.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: changes.key-restores.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: path.etcd.quorate.dev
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
          - UPDATE
        scope: '*'
  matchConditions:
    - name: spec-changed
      expression: oldObject == null || object.spec != oldObject.spec
  failurePolicy: Ignore
  variables:
    - name: from
      expression: string(dyn(oldObject).?status.?version.orValue(string(dyn(object.spec).version)))
    - name: to
      expression: string(dyn(object.spec).version)
    - name: via
      expression: dyn(object.spec).?rollout.?via.orValue([]).map(v, (int(v.split(".")[1]) * 1000 + int(v.split(".")[2])))
    - name: low
      expression: >-
        [(int(variables.from.split(".")[1]) * 1000 + int(variables.from.split(".")[2])),
        (int(variables.to.split(".")[1]) * 1000 + int(variables.to.split(".")[2]))].min()
    - name: high
      expression: >-
        [(int(variables.from.split(".")[1]) * 1000 + int(variables.from.split(".")[2])),
        (int(variables.to.split(".")[1]) * 1000 + int(variables.to.split(".")[2]))].max()
    - name: isUpgrade
      expression: >-
        (int(variables.from.split(".")[1]) * 1000 + int(variables.from.split(".")[2])) <
        (int(variables.to.split(".")[1]) * 1000 + int(variables.to.split(".")[2]))
  validations:
    - expression: >-
        !(variables.low < 5026 && variables.high >= 6000 && !variables.via.exists(v, v >= 5026 && v < 6000) ||
        variables.low < 6011 && variables.high >= 7000 && !variables.via.exists(v, v >= 6011 && v < 7000) ||
        variables.low < 7000 && variables.high >= 8000 && !variables.via.exists(v, v >= 7000 && v < 8000))
      messageExpression: >-
        "spec.version will be refused: etcd cannot skip a step from " + variables.from + " to " + variables.to + "; set
        spec.rollout.via: [" + (variables.isUpgrade ? [variables.low < 5026 && variables.high >= 6000 ? "\"3.5.37\"" :
        "", variables.low < 6011 && variables.high >= 7000 ? "\"3.6.17\"" : "", variables.low < 7000 && variables.high
        >= 8000 ? "\"3.7.5\"" : ""].filter(s, s != "").join(", ") : [variables.low < 7000 && variables.high >= 8000 ?
        "\"3.7.5\"" : "", variables.low < 6011 && variables.high >= 7000 ? "\"3.6.17\"" : "", variables.low < 5026 &&
        variables.high >= 6000 ? "\"3.5.37\"" : ""].filter(s, s != "").join(", ")) + "]"
    - expression: '!variables.isUpgrade || variables.via.all(v, v <= variables.high)'
      message: 'spec.rollout.via will be refused: it goes beyond spec.version'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: path.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: path.etcd.quorate.dev
  validationActions:
    - Warn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volumes.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - persistentvolumeclaims
        operations:
          - DELETE
        scope: '*'
  paramKind:
    apiVersion: etcd.quorate.dev/v1alpha1
    kind: EtcdCluster
  failurePolicy: Ignore
  matchConditions:
    - name: of-this-cluster
      expression: >-
        oldObject.metadata.name.matches("^" + params.metadata.name + "(-" + dyn(params).spec.?site.?name.orValue("") +
        ")?-[0-9]+$")
    - name: not-allowed
      expression: oldObject.metadata.?annotations[?"etcd.quorate.dev/allow-deletion"].orValue("") != "true"
    - name: not-deleted-yet
      expression: '!has(oldObject.metadata.deletionTimestamp)'
  variables:
    - name: name
      expression: oldObject.metadata.name
    - name: status
      expression: dyn(params).?status.orValue({})
    - name: clusterID
      expression: variables.status.?clusterID.orValue("")
    - name: listed
      expression: variables.status.?members.orValue([]).filter(m, m.name == variables.name)
    - name: hasHealthyMajority
      expression: variables.status.?readyReplicas.orValue(0) * 2 > variables.status.?replicas.orValue(0)
    - name: isNeededByMember
      expression: >-
        variables.listed.exists(m, (m.memberJoined || m.name == variables.status.?survivor.orValue("")) &&
        m.?reason.orValue("") != "MemberDataLost" && !(m.state == "Unhealthy" && variables.hasHealthyMajority))
    - name: isNeededByStandby
      expression: variables.listed.exists(m, m.state == "Standby" || m.name == variables.status.?standby.?keptPVC.orValue(""))
    - name: isNeededUnlisted
      expression: >-
        size(variables.listed) == 0 && oldObject.metadata.?annotations[?"etcd.quorate.dev/cluster-id"].orValue("") != ""
        && oldObject.metadata.?annotations[?"etcd.quorate.dev/foreign-data"].orValue("") == "" && (variables.clusterID
        == "" || variables.clusterID == oldObject.metadata.?annotations[?"etcd.quorate.dev/cluster-id"].orValue("") &&
        oldObject.metadata.?annotations[?"etcd.quorate.dev/retired"].orValue("") == "")
    - name: isDataToBeDeleted
      expression: >-
        namespaceObject.status.phase == "Terminating" || has(params.metadata.deletionTimestamp) &&
        dyn(params).spec.terminationPolicy == "Delete"
  validations:
    - expression: >-
        variables.isDataToBeDeleted || !(variables.isNeededByMember || variables.isNeededByStandby ||
        variables.isNeededUnlisted)
      messageExpression: >-
        "PVC " + oldObject.metadata.name + " holds data of the EtcdCluster " + params.metadata.name + ", which still
        needs it. To move a member to a new volume, run: kubectl quorate replace " + params.metadata.name + " " +
        oldObject.metadata.name + " -n " + request.namespace + ". To delete all the data, delete the EtcdCluster first.
        To delete this PVC anyway, run: kubectl annotate pvc " + oldObject.metadata.name + " -n " + request.namespace +
        " etcd.quorate.dev/allow-deletion=true"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volumes.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: volumes.etcd.quorate.dev
  validationActions:
    - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cutover-namespace.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - namespaces
        operations:
          - DELETE
        scope: '*'
  failurePolicy: Ignore
  paramKind:
    apiVersion: etcd.quorate.dev/v1alpha1
    kind: EtcdCluster
  validations:
    - expression: '!params.metadata.?annotations[?"etcd.quorate.dev/adoption"].orValue("").contains(''"stage":"CuttingOver"'')'
      messageExpression: >-
        "the EtcdCluster " + params.metadata.name + " is in the cutover of an adoption, and the source needs its members
        for a quorum: delete that EtcdCluster first, or wait for the cutover to end"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cutover-namespace.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: cutover-namespace.etcd.quorate.dev
  validationActions:
    - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cutover-cascade.etcd.quorate.dev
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
    - expression: >-
        !oldObject.metadata.?annotations[?"etcd.quorate.dev/adoption"].orValue("").contains('"stage":"CuttingOver"') ||
        dyn(request.options).?propagationPolicy.orValue("") != "Foreground"
      message: >-
        the cutover of an adoption is under way, and a foreground deletion would stop members that the source needs for
        a quorum: delete with --cascade=background
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cutover-cascade.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: cutover-cascade.etcd.quorate.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: adopted-service.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - services
        operations:
          - UPDATE
          - DELETE
        scope: '*'
  matchConditions:
    - name: adopted
      expression: oldObject.metadata.?labels[?"etcd.quorate.dev/adopted-by"].hasValue()
  validations:
    - expression: >-
        object == null ? namespaceObject.status.phase == "Terminating" :
        !object.metadata.?labels[?"etcd.quorate.dev/adopted-by"].hasValue() || object.spec.?selector ==
        oldObject.spec.?selector
      messageExpression: >-
        "the Service " + request.name + " leads clients to the EtcdCluster " +
        oldObject.metadata.labels["etcd.quorate.dev/adopted-by"] + ", and deleting it or changing its selector cuts them
        off. Take it out of the old manifests. Once no client uses it, release it with: kubectl -n " + request.namespace
        + " label service " + request.name + " etcd.quorate.dev/adopted-by-"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: adopted-service.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: adopted-service.etcd.quorate.dev
  validationActions:
    - Deny
  matchResources:
    objectSelector:
      matchExpressions:
        - key: etcd.quorate.dev/adopted-by
          operator: Exists
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: site-namespace.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - namespaces
        operations:
          - DELETE
        scope: '*'
  failurePolicy: Ignore
  paramKind:
    apiVersion: etcd.quorate.dev/v1alpha1
    kind: EtcdCluster
  validations:
    - expression: >-
        !("etcd.quorate.dev/leave-site" in params.metadata.?finalizers.orValue([]) &&
        dyn(params).?status.?sites.orValue([]).filter(s, s.name != params.spec.site.name).exists(s, s.voters > 0 &&
        s.voters <= dyn(params).status.replicas))
      messageExpression: >-
        "the other site of the EtcdCluster " + params.metadata.name + " needs its members for a quorum: let one of the
        two sites leave first, with spec.site.role: Leaving"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: site-namespace.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: site-namespace.etcd.quorate.dev
  validationActions:
    - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: site-cascade.etcd.quorate.dev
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
  failurePolicy: Ignore
  validations:
    - expression: >-
        dyn(request.options).?propagationPolicy.orValue("") != "Foreground" || !("etcd.quorate.dev/leave-site" in
        oldObject.metadata.?finalizers.orValue([]) && dyn(oldObject).?status.?sites.orValue([]).filter(s, s.name !=
        oldObject.spec.site.name).exists(s, !s.primary || s.voters > 0 && s.voters <= dyn(oldObject).status.replicas))
      message: 'a foreground deletion would stop members that the other site needs: delete with --cascade=background'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: site-cascade.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: site-cascade.etcd.quorate.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pods.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ''
          - batch
        apiVersions:
          - '*'
        resources:
          - pods
          - jobs
        operations:
          - CREATE
        scope: '*'
  failurePolicy: Ignore
  matchConditions:
    - name: created-by-quorate
      expression: >-
        request.kind.kind == "Job" ? "etcd.quorate.dev/job-of" in
        dyn(object.spec).template.?metadata.?labels.orValue({}) : "etcd.quorate.dev/member" in
        dyn(object).?metadata.?labels.orValue({}) || "etcd.quorate.dev/shipper-of" in
        dyn(object).?metadata.?labels.orValue({})
  variables:
    - name: pod
      expression: 'request.kind.kind == "Job" ? dyn(object.spec).template.spec : dyn(object.spec)'
  validations:
    - expression: >-
        !("etcd.quorate.dev/member" in dyn(object).?metadata.?labels.orValue({})) || variables.pod.containers.all(c,
        c.?args.orValue([]).all(a, !a.startsWith("--advertise-client-urls=") || a.contains("." + request.namespace +
        ".svc:") || c.args.exists(p, p.startsWith("--initial-advertise-peer-urls=") && p.contains("." +
        request.namespace + ".svc:"))))
      message: >-
        this Pod is a copy of an etcd member in another namespace, and would connect to that member's cluster: quorate
        creates the Pods of a copied EtcdCluster itself
      reason: Forbidden
    - expression: >-
        request.userInfo.username != "system:serviceaccount:" + request.namespace + ":" +
        variables.pod.?serviceAccountName.orValue("")
      message: >-
        serviceAccountName is the operator's own service account, which can read the Secrets of every cluster: name
        another
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pods.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: pods.etcd.quorate.dev
  validationActions:
    - Deny
