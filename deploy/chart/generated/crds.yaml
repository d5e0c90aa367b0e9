# Made from src/api by "npm run generate".
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdclusters.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: etcd.quorate.dev
  names:
    kind: EtcdCluster
    listKind: EtcdClusterList
    plural: etcdclusters
    singular: etcdcluster
    shortNames:
      - etcd
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.ready
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Leader
          type: string
          jsonPath: .status.leader
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Backup
          type: string
          jsonPath: .status.conditions[?(@.type=="BackupReady")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Healthy
          type: string
          jsonPath: .status.conditions[?(@.type=="Healthy")].status
          priority: 1
        - name: Quota-Used
          type: string
          jsonPath: .status.quotaUsed
          priority: 1
        - name: Last-Backup
          type: date
          jsonPath: .status.lastBackupTime
          priority: 1
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      schema:
        openAPIV3Schema:
          type: object
          description: An etcd cluster whose membership quorate keeps right.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 40
              message: metadata.name must have at most 40 characters, so that the names of its Services fit
            - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              message: metadata.name must start with a letter and have no dots, as the names of its Services must
            - rule: >-
                self.spec.tls.mode != 'Disabled' || !(oldSelf.spec.tls.mode != 'Disabled') || has(oldSelf.spec.adopt) &&
                !oldSelf.?status.?clusterID.hasValue()
              fieldPath: .spec.tls.mode
              message: TLS cannot be turned off again
            - rule: >-
                oldSelf.spec.tls.mode != 'Disabled' || !(self.spec.tls.mode != 'Disabled') ||
                has(self.spec.tls.plaintextClients) || has(oldSelf.spec.adopt) && !oldSelf.?status.?clusterID.hasValue()
              fieldPath: .spec.tls.mode
              message: >-
                to turn TLS on, also set plaintextClients: Allowed keeps today's clients working, and Refused cuts them
                off
            - rule: >-
                self.spec.auth.enabled || !oldSelf.spec.auth.enabled || !(has(oldSelf.spec.auth.grants) &&
                oldSelf.?status.?grantedUsers.orValue(0) > 0)
              fieldPath: .spec.auth.enabled
              message: >-
                authentication cannot be turned off while EtcdUsers are granted, since their certificates would give
                full access: delete them first (kubectl get etcdusers.etcd.quorate.dev -A), or withdraw spec.auth.grants
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What is wanted. `{}` is enough.
              default: {}
              type: object
              properties:
                replicas:
                  default: 3
                  description: The number of voters. 0 stops the cluster and keeps its data.
                  type: integer
                  minimum: 0
                  maximum: 9
                version:
                  default: 3.6.17
                  description: The etcd version, 3.5.6 or later, with or without `v`.
                  title: string
                  x-kubernetes-preserve-unknown-fields: true
                image:
                  description: The etcd image.
                  default: {}
                  type: object
                  properties:
                    repository:
                      default: gcr.io/etcd-development/etcd
                      x-kubernetes-validations:
                        - rule: '!self.matches(''[:@][^/]*$'')'
                          message: 'must have no tag or digest: set spec.version, or use image.reference'
                      description: The repository of the etcd image. The tag is `v<version>`.
                      type: string
                      minLength: 1
                      maxLength: 255
                    reference:
                      description: >-
                        A full image name, with tag or digest, to use instead. It must contain the etcd version of
                        `spec.version`.
                      type: string
                      maxLength: 512
                inheritedMetadata:
                  description: For every object that quorate creates. A change restarts nothing.
                  type: object
                  properties:
                    labels:
                      description: Labels to add.
                      type: object
                      additionalProperties:
                        type: string
                    annotations:
                      description: Annotations to add.
                      type: object
                      additionalProperties:
                        type: string
                storage:
                  description: Each member's volume.
                  default: {}
                  type: object
                  properties:
                    size:
                      default: 8Gi
                      description: >-
                        The size of each volume, at least 128Mi. An increase expands the PVCs and the quota; a decrease
                        replaces the members.
                      title: quantity
                      x-kubernetes-preserve-unknown-fields: true
                    maxSize:
                      description: >-
                        If set, the PVCs and the quota grow by themselves before space runs out, up to this size for
                        each volume. They never shrink again.
                      title: quantity
                      x-kubernetes-preserve-unknown-fields: true
                    storageClassName:
                      description: 'Null or omitted: the default class. `""`: no class, as in a PVC. A change replaces the members.'
                      nullable: true
                      type: string
                    volumeAttributesClassName:
                      description: As in a PVC. A change updates the PVCs in place.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    metadata:
                      description: For every member's PVC.
                      type: object
                      properties:
                        labels:
                          description: Labels to add.
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          description: Annotations to add.
                          type: object
                          additionalProperties:
                            type: string
                resources:
                  default:
                    requests:
                      cpu: 100m
                      memory: 256Mi
                  description: For the etcd container.
                  type: object
                  properties:
                    requests:
                      description: What the scheduler reserves, such as `cpu` and `memory`.
                      type: object
                      additionalProperties:
                        title: quantity
                        x-kubernetes-preserve-unknown-fields: true
                    limits:
                      description: The most that the container may use.
                      type: object
                      additionalProperties:
                        title: quantity
                        x-kubernetes-preserve-unknown-fields: true
                podTemplate:
                  description: What to add to the members' Pods.
                  type: object
                  properties:
                    metadata:
                      description: For every member's Pod. A change restarts nothing.
                      type: object
                      properties:
                        labels:
                          description: Labels to add.
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          description: Annotations to add.
                          type: object
                          additionalProperties:
                            type: string
                    spec:
                      description: Settings of every member's Pod. A change restarts one member at a time.
                      type: object
                      properties:
                        nodeSelector:
                          description: As in a Pod.
                          type: object
                          additionalProperties:
                            type: string
                        affinity:
                          description: As in a Pod. Unless it has a `podAntiAffinity`, members prefer different nodes and zones.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        tolerations:
                          description: As in a Pod.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        topologySpreadConstraints:
                          description: As in a Pod.
                          maxItems: 16
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        priorityClassName:
                          description: As in a Pod.
                          type: string
                        imagePullSecrets:
                          description: As in a Pod.
                          maxItems: 16
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                description: The Secret's name.
                        securityContext:
                          description: >-
                            Merged over the defaults: user, group and `fsGroup` 65532, non-root, the runtime's seccomp
                            profile.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        serviceAccountName:
                          description: As in a Pod. Its token is not mounted.
                          type: string
                        schedulerName:
                          description: As in a Pod.
                          type: string
                        runtimeClassName:
                          description: As in a Pod.
                          type: string
                        dnsPolicy:
                          description: As in a Pod. With `Default` or `None`, `dnsConfig` must search the cluster's domain.
                          type: string
                          enum:
                            - ClusterFirst
                            - ClusterFirstWithHostNet
                            - Default
                            - None
                        dnsConfig:
                          description: As in a Pod.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        hostAliases:
                          description: As in a Pod.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        env:
                          description: Environment variables for the container, as in a Pod.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        containerSecurityContext:
                          description: >-
                            Merged over the defaults: no capabilities, no privilege escalation, a read-only root file
                            system.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        containers:
                          description: Containers that run beside etcd.
                          maxItems: 16
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        initContainers:
                          description: As in a Pod.
                          maxItems: 16
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        volumes:
                          description: Volumes in addition to quorate's own `data` and `tls`.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        volumeMounts:
                          description: Mounts for the etcd container.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                placement:
                  description: >-
                    Where members and the leader run. A change of `topologyKey` or `spread` restarts one member at a
                    time.
                  default: {}
                  type: object
                  properties:
                    topologyKey:
                      default: kubernetes.io/hostname
                      description: The node label that members are spread over.
                      type: string
                      minLength: 1
                      maxLength: 317
                    spread:
                      default: Preferred
                      description: '`Required`: two members never run on nodes with the same value of that label.'
                      type: string
                      enum:
                        - Preferred
                        - Required
                    leaderNodeSelector:
                      description: >-
                        Node labels. The leader is kept on such a node while one has a voter that is healthy and not
                        slow.
                      type: object
                      maxProperties: 16
                      additionalProperties:
                        type: string
                options:
                  description: etcd's flags, without the leading dashes. Flags that quorate sets itself are rejected.
                  type: object
                  maxProperties: 100
                  additionalProperties:
                    title: string, number or boolean
                    x-kubernetes-preserve-unknown-fields: true
                tls:
                  description: Encryption between clients, peers and the operator.
                  default: {}
                  type: object
                  properties:
                    mode:
                      default: Auto
                      description: >-
                        `Auto`: quorate creates the CA. `Provided`: quorate signs with your CA. TLS can be turned on
                        later, but not off.
                      type: string
                      enum:
                        - Auto
                        - Provided
                        - Disabled
                    plaintextClients:
                      description: >-
                        `Allowed`: port 2379 accepts `http` too. If omitted: `Refused`. It must be set explicitly when
                        TLS is turned on.
                      type: string
                      enum:
                        - Refused
                        - Allowed
                    caSecretName:
                      description: >-
                        For `Provided`: a Secret with a CA's `tls.crt` and `tls.key`, and `ca.crt` if it is an
                        intermediate.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    serverSecretName:
                      description: A Secret with the `tls.crt`, `tls.key` and `ca.crt` to serve to clients, from your own issuer.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    keyAlgorithm:
                      default: ECDSA
                      description: >-
                        The algorithm of the keys that quorate generates. A change reissues the certificates; a CA keeps
                        its key.
                      type: string
                      enum:
                        - ECDSA
                        - RSA
                    extraSANs:
                      description: >-
                        More names and addresses for the members' certificates. The Services and localhost are always
                        included.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: >-
                              self.matches('^([*][.])?[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?$|^[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*$')
                            message: must be a host name or an IP address, with no scheme and no port
                    clientAuth:
                      default: Required
                      description: '`Disabled`: clients present no certificate. A change restarts one member at a time.'
                      type: string
                      enum:
                        - Required
                        - Disabled
                    caOverlapSeconds:
                      default: 90
                      description: >-
                        How long clients get to load a new CA before it signs, and to load a new certificate before the
                        old CA is dropped.
                      type: integer
                      minimum: 0
                      maximum: 2592000
                auth:
                  description: etcd's own users and roles.
                  default: {}
                  type: object
                  properties:
                    enabled:
                      default: false
                      description: Enable authentication. A change restarts one member at a time.
                      type: boolean
                    rootPasswordSecretName:
                      description: 'A Secret whose key `password` has root''s password. If omitted: one is generated.'
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    takeOver:
                      default: false
                      description: Take over root and the listed users if they already exist in etcd.
                      type: boolean
                    users:
                      description: The users that quorate manages while `enabled` is true. Other users and roles are left alone.
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$') && self != 'root'
                                message: must be lower-case letters, digits and -, and not root
                            description: The name in etcd. Its Secret is `<cluster>-user-<name>`.
                          method:
                            default: Certificate
                            description: How the user logs in.
                            type: string
                            enum:
                              - Certificate
                              - Password
                          passwordSecretName:
                            description: >-
                              For `Password`: a Secret whose key `password` has the password. If omitted: one is
                              generated.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: must be the name of an object in this namespace
                          permissions:
                            description: All of the user's permissions.
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                              - prefix
                            items:
                              type: object
                              required:
                                - prefix
                              properties:
                                prefix:
                                  type: string
                                  maxLength: 1024
                                  description: The keys that start with this. `""` is all keys.
                                access:
                                  default: ReadWrite
                                  description: What the user may do with them.
                                  type: string
                                  enum:
                                    - Read
                                    - Write
                                    - ReadWrite
                    grants:
                      description: >-
                        Which namespaces may create EtcdUsers for this cluster, and for which keys. A change restarts
                        nothing.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - namespaces
                          - prefix
                        properties:
                          namespaces:
                            maxItems: 1000
                            type: array
                            description: The namespaces whose EtcdUsers get the prefix.
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          prefix:
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                              - rule: self.matches('^([^$]|[$][(]namespace[)])*$')
                                message: must have no $ except in $(namespace)
                              - rule: self.matches('^([^$]|[$][(]namespace[)][^-$A-Za-z0-9])*$')
                                message: >-
                                  must have a separator such as / after $(namespace), or the grant for team would cover
                                  team-b
                              - rule: self.matches('[^-A-Za-z0-9]$')
                                message: must end with a separator such as /, or the grant for team would cover team-b
                            description: >-
                              The keys that start with this. `$(namespace)` is the EtcdUser's namespace. It ends with a
                              separator.
                maintenance:
                  description: How the database is kept small.
                  default: {}
                  type: object
                  properties:
                    quota:
                      description: 'The maximum size of the database. If omitted: a quarter of the volume, at most 8Gi.'
                      title: quantity
                      x-kubernetes-preserve-unknown-fields: true
                    compaction:
                      description: How much history etcd keeps. A change restarts one member at a time.
                      default: {}
                      type: object
                      properties:
                        mode:
                          default: Periodic
                          description: Whether history is kept for a time, for a number of revisions, or for ever.
                          type: string
                          enum:
                            - Periodic
                            - Revision
                            - Disabled
                        retention:
                          default: 1h
                          description: For `Periodic` a duration such as `30m`; for `Revision` a number of revisions.
                          title: duration or number
                          x-kubernetes-preserve-unknown-fields: true
                    defragmentation:
                      description: When a member's database file is rewritten to release free space.
                      default: {}
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Reclaim free space, one member at a time.
                          type: boolean
                        minFreePercent:
                          default: 50
                          description: Defragment only when this percentage of the file is free.
                          type: integer
                          minimum: 0
                          maximum: 100
                        minFreeSize:
                          default: 100Mi
                          description: Defragment only when at least this much of the file is free.
                          title: quantity
                          x-kubernetes-preserve-unknown-fields: true
                    windows:
                      description: >-
                        When rollouts, routine defragmentation and routine CA rotation may start. If omitted: at any
                        time.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        required:
                          - schedule
                        properties:
                          schedule:
                            type: string
                            maxLength: 200
                            x-kubernetes-validations:
                              - rule: '!self.matches(''(?i)TZ='')'
                                message: 'must have no time zone: put that into timeZone'
                              - rule: >-
                                  self.matches('(?i)^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([^[:space:]]+[[:space:]]+){4}[^[:space:]]+)[[:space:]]*$')
                                message: >-
                                  must have cron's five fields: write it like 0 * * * *, or @hourly, @daily, @weekly,
                                  @monthly or @yearly
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                                  ||
                                  self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){0}([*?](/0*([1-9]|[1-5][0-9]|60))?|0*[0-5]?[0-9](-0*[0-5]?[0-9](/0*([1-9]|[1-5][0-9]|60))?)?)(,([*?](/0*([1-9]|[1-5][0-9]|60))?|0*[0-5]?[0-9](-0*[0-5]?[0-9](/0*([1-9]|[1-5][0-9]|60))?)?))*([[:space:]].*)?[[:space:]]*$')
                                message: >-
                                  the minute, the first field, must be from 0 to 59, alone or in a form like 1,3 or 1-5
                                  or */2 or 1-5/2
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                                  ||
                                  self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){1}([*?](/0*([1-9]|1[0-9]|2[0-4]))?|0*(1?[0-9]|2[0-3])(-0*(1?[0-9]|2[0-3])(/0*([1-9]|1[0-9]|2[0-4]))?)?)(,([*?](/0*([1-9]|1[0-9]|2[0-4]))?|0*(1?[0-9]|2[0-3])(-0*(1?[0-9]|2[0-3])(/0*([1-9]|1[0-9]|2[0-4]))?)?))*([[:space:]].*)?[[:space:]]*$')
                                message: >-
                                  the hour, the second field, must be from 0 to 23, alone or in a form like 1,3 or 1-5
                                  or */2 or 1-5/2
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                                  ||
                                  self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){2}(([*?](/0*([1-9]|[12][0-9]|3[01]))?|0*([1-9]|[12][0-9]|3[01])(-0*([1-9]|[12][0-9]|3[01])(/0*([1-9]|[12][0-9]|3[01]))?)?)|0*([1-9]|[12][0-9]|3[01])w|lw?)(,(([*?](/0*([1-9]|[12][0-9]|3[01]))?|0*([1-9]|[12][0-9]|3[01])(-0*([1-9]|[12][0-9]|3[01])(/0*([1-9]|[12][0-9]|3[01]))?)?)|0*([1-9]|[12][0-9]|3[01])w|lw?))*([[:space:]].*)?[[:space:]]*$')
                                message: >-
                                  the day, the third field, must be from 1 to 31, or L, alone or in a form like 1,3 or
                                  1-5 or */2 or 1-5/2
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                                  ||
                                  self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){3}([*?](/0*([1-9]|1[0-2]))?|(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(/0*([1-9]|1[0-2]))?)?)(,([*?](/0*([1-9]|1[0-2]))?|(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(/0*([1-9]|1[0-2]))?)?))*([[:space:]].*)?[[:space:]]*$')
                                message: >-
                                  the month, the fourth field, must be from 1 to 12, or JAN to DEC, alone or in a form
                                  like 1,3 or 1-5 or */2 or 1-5/2
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                                  ||
                                  self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[+]?([*?](/0*[1-7])?|(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(-(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(/0*[1-7])?)?)(l|#l|#0*[1-5])?(,([*?](/0*[1-7])?|(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(-(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(/0*[1-7])?)?)(l|#l|#0*[1-5])?)*([[:space:]].*)?[[:space:]]*$')
                                message: >-
                                  the weekday, the fifth field, must be from 0 to 7, or SUN to SAT, alone or in a form
                                  like 1,3 or 1-5 or */2 or 1-5/2
                              - rule: >-
                                  !self.matches('(?i)(^|[^0-9])0*(1-0*[0-0]|2-0*[0-1]|3-0*[0-2]|4-0*[0-3]|5-0*[0-4]|6-0*[0-5]|7-0*[0-6]|8-0*[0-7]|9-0*[0-8]|1[0-9]-0*[0-0]?[0-9]|2[0-9]-0*[0-1]?[0-9]|3[0-9]-0*[0-2]?[0-9]|4[0-9]-0*[0-3]?[0-9]|5[0-9]-0*[0-4]?[0-9]|1(1-0*1[0-0]|2-0*1[0-1]|3-0*1[0-2]|4-0*1[0-3]|5-0*1[0-4]|6-0*1[0-5]|7-0*1[0-6]|8-0*1[0-7]|9-0*1[0-8])|2(1-0*2[0-0]|2-0*2[0-1]|3-0*2[0-2]|4-0*2[0-3]|5-0*2[0-4]|6-0*2[0-5]|7-0*2[0-6]|8-0*2[0-7]|9-0*2[0-8])|3(1-0*3[0-0]|2-0*3[0-1]|3-0*3[0-2]|4-0*3[0-3]|5-0*3[0-4]|6-0*3[0-5]|7-0*3[0-6]|8-0*3[0-7]|9-0*3[0-8])|4(1-0*4[0-0]|2-0*4[0-1]|3-0*4[0-2]|4-0*4[0-3]|5-0*4[0-4]|6-0*4[0-5]|7-0*4[0-6]|8-0*4[0-7]|9-0*4[0-8])|5(1-0*5[0-0]|2-0*5[0-1]|3-0*5[0-2]|4-0*5[0-3]|5-0*5[0-4]|6-0*5[0-5]|7-0*5[0-6]|8-0*5[0-7]|9-0*5[0-8])|feb-(jan)|mar-(jan|feb)|apr-(jan|feb|mar)|may-(jan|feb|mar|apr)|jun-(jan|feb|mar|apr|may)|jul-(jan|feb|mar|apr|may|jun)|aug-(jan|feb|mar|apr|may|jun|jul)|sep-(jan|feb|mar|apr|may|jun|jul|aug)|oct-(jan|feb|mar|apr|may|jun|jul|aug|sep)|nov-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct)|dec-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov)|tue-(mon)|wed-(mon|tue)|thu-(mon|tue|wed)|fri-(mon|tue|wed|thu)|sat-(mon|tue|wed|thu|fri))($|[^0-9])')
                                message: a range must go from the lower value to the higher
                              - rule: >-
                                  !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){2}(3[01](,3[01])*[[:space:]]+(0*2|feb)|31[[:space:]]+(0*[2469]|11|feb|apr|jun|sep|nov)(,(0*[2469]|11|feb|apr|jun|sep|nov))*)[[:space:]]+[*?][[:space:]]*$')
                                message: that month never has that day
                            description: When the window opens, in cron's five fields, such as `0 2 * * 6`.
                          durationMinutes:
                            default: 240
                            description: How long it stays open.
                            type: integer
                            minimum: 1
                            maximum: 44640
                          timeZone:
                            default: UTC
                            x-kubernetes-validations:
                              - rule: >-
                                  self.matches('^[A-Za-z][-+_/A-Za-z0-9]*$') && self != 'Local' &&
                                  timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                                message: 'must be a time zone''s name: write it like Europe/Berlin or UTC'
                            description: The time zone of the schedule, such as `Europe/Berlin`.
                            type: string
                            maxLength: 64
                backup:
                  description: 'Where backups are stored, and when they are taken. If omitted: no backups.'
                  type: object
                  x-kubernetes-validations:
                    - rule: '!has(self.schedule) || has(self.destination)'
                      message: a schedule needs a destination
                    - rule: '!self.beforeUpgrade || has(self.destination)'
                      message: beforeUpgrade needs a destination
                    - rule: '!self.continuous.enabled || has(self.destination)'
                      message: a continuous backup needs a destination
                    - rule: >-
                        !has(self.encryption) || !has(self.encryption.includeCredentials) ||
                        !self.encryption.includeCredentials || has(self.encryption.recipients) &&
                        size(self.encryption.recipients) > 0
                      message: >-
                        includeCredentials needs encryption.recipients, because credentials are never written
                        unencrypted
                    - rule: >-
                        !(has(self.encryption) && (!has(self.encryption.recipients) || size(self.encryption.recipients)
                        == 0) && (has(self.schedule) || self.beforeUpgrade || self.continuous.enabled)) ||
                        (oldSelf.hasValue() && (has(oldSelf.value().encryption) &&
                        (!has(oldSelf.value().encryption.recipients) || size(oldSelf.value().encryption.recipients) ==
                        0) && (has(oldSelf.value().schedule) || oldSelf.value().beforeUpgrade ||
                        oldSelf.value().continuous.enabled)))
                      message: 'encryption needs recipients: add the public key that age-keygen -y prints, or remove encryption'
                      optionalOldSelf: true
                  properties:
                    schedule:
                      description: >-
                        Cron's five fields, in UTC. Each cluster starts with a fixed delay of up to 30 s. If omitted: on
                        demand only.
                      type: string
                      maxLength: 200
                      x-kubernetes-validations:
                        - rule: '!self.matches(''(?i)TZ='') || (oldSelf.hasValue() && oldSelf.value() == self)'
                          message: 'must have no time zone: a schedule is in UTC'
                          optionalOldSelf: true
                        - rule: >-
                            self.matches('(?i)^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([^[:space:]]+[[:space:]]+){4}[^[:space:]]+)[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            must have cron's five fields: write it like 0 * * * *, or @hourly, @daily, @weekly, @monthly
                            or @yearly
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                            ||
                            self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){0}([*?](/0*([1-9]|[1-5][0-9]|60))?|0*[0-5]?[0-9](-0*[0-5]?[0-9](/0*([1-9]|[1-5][0-9]|60))?)?)(,([*?](/0*([1-9]|[1-5][0-9]|60))?|0*[0-5]?[0-9](-0*[0-5]?[0-9](/0*([1-9]|[1-5][0-9]|60))?)?))*([[:space:]].*)?[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            the minute, the first field, must be from 0 to 59, alone or in a form like 1,3 or 1-5 or */2
                            or 1-5/2
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                            ||
                            self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){1}([*?](/0*([1-9]|1[0-9]|2[0-4]))?|0*(1?[0-9]|2[0-3])(-0*(1?[0-9]|2[0-3])(/0*([1-9]|1[0-9]|2[0-4]))?)?)(,([*?](/0*([1-9]|1[0-9]|2[0-4]))?|0*(1?[0-9]|2[0-3])(-0*(1?[0-9]|2[0-3])(/0*([1-9]|1[0-9]|2[0-4]))?)?))*([[:space:]].*)?[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            the hour, the second field, must be from 0 to 23, alone or in a form like 1,3 or 1-5 or */2
                            or 1-5/2
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                            ||
                            self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){2}(([*?](/0*([1-9]|[12][0-9]|3[01]))?|0*([1-9]|[12][0-9]|3[01])(-0*([1-9]|[12][0-9]|3[01])(/0*([1-9]|[12][0-9]|3[01]))?)?)|0*([1-9]|[12][0-9]|3[01])w|lw?)(,(([*?](/0*([1-9]|[12][0-9]|3[01]))?|0*([1-9]|[12][0-9]|3[01])(-0*([1-9]|[12][0-9]|3[01])(/0*([1-9]|[12][0-9]|3[01]))?)?)|0*([1-9]|[12][0-9]|3[01])w|lw?))*([[:space:]].*)?[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            the day, the third field, must be from 1 to 31, or L, alone or in a form like 1,3 or 1-5 or
                            */2 or 1-5/2
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                            ||
                            self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){3}([*?](/0*([1-9]|1[0-2]))?|(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(/0*([1-9]|1[0-2]))?)?)(,([*?](/0*([1-9]|1[0-2]))?|(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(/0*([1-9]|1[0-2]))?)?))*([[:space:]].*)?[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            the month, the fourth field, must be from 1 to 12, or JAN to DEC, alone or in a form like
                            1,3 or 1-5 or */2 or 1-5/2
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[^[:space:]]+[[:space:]]*$')
                            ||
                            self.matches('(?is)^[[:space:]]*([^[:space:]]+[[:space:]]+){4}[+]?([*?](/0*[1-7])?|(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(-(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(/0*[1-7])?)?)(l|#l|#0*[1-5])?(,([*?](/0*[1-7])?|(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(-(0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(/0*[1-7])?)?)(l|#l|#0*[1-5])?)*([[:space:]].*)?[[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: >-
                            the weekday, the fifth field, must be from 0 to 7, or SUN to SAT, alone or in a form like
                            1,3 or 1-5 or */2 or 1-5/2
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)(^|[^0-9])0*(1-0*[0-0]|2-0*[0-1]|3-0*[0-2]|4-0*[0-3]|5-0*[0-4]|6-0*[0-5]|7-0*[0-6]|8-0*[0-7]|9-0*[0-8]|1[0-9]-0*[0-0]?[0-9]|2[0-9]-0*[0-1]?[0-9]|3[0-9]-0*[0-2]?[0-9]|4[0-9]-0*[0-3]?[0-9]|5[0-9]-0*[0-4]?[0-9]|1(1-0*1[0-0]|2-0*1[0-1]|3-0*1[0-2]|4-0*1[0-3]|5-0*1[0-4]|6-0*1[0-5]|7-0*1[0-6]|8-0*1[0-7]|9-0*1[0-8])|2(1-0*2[0-0]|2-0*2[0-1]|3-0*2[0-2]|4-0*2[0-3]|5-0*2[0-4]|6-0*2[0-5]|7-0*2[0-6]|8-0*2[0-7]|9-0*2[0-8])|3(1-0*3[0-0]|2-0*3[0-1]|3-0*3[0-2]|4-0*3[0-3]|5-0*3[0-4]|6-0*3[0-5]|7-0*3[0-6]|8-0*3[0-7]|9-0*3[0-8])|4(1-0*4[0-0]|2-0*4[0-1]|3-0*4[0-2]|4-0*4[0-3]|5-0*4[0-4]|6-0*4[0-5]|7-0*4[0-6]|8-0*4[0-7]|9-0*4[0-8])|5(1-0*5[0-0]|2-0*5[0-1]|3-0*5[0-2]|4-0*5[0-3]|5-0*5[0-4]|6-0*5[0-5]|7-0*5[0-6]|8-0*5[0-7]|9-0*5[0-8])|feb-(jan)|mar-(jan|feb)|apr-(jan|feb|mar)|may-(jan|feb|mar|apr)|jun-(jan|feb|mar|apr|may)|jul-(jan|feb|mar|apr|may|jun)|aug-(jan|feb|mar|apr|may|jun|jul)|sep-(jan|feb|mar|apr|may|jun|jul|aug)|oct-(jan|feb|mar|apr|may|jun|jul|aug|sep)|nov-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct)|dec-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov)|tue-(mon)|wed-(mon|tue)|thu-(mon|tue|wed)|fri-(mon|tue|wed|thu)|sat-(mon|tue|wed|thu|fri))($|[^0-9])')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: a range must go from the lower value to the higher
                          optionalOldSelf: true
                        - rule: >-
                            !self.matches('(?i)^[[:space:]]*([^[:space:]]+[[:space:]]+){2}(3[01](,3[01])*[[:space:]]+(0*2|feb)|31[[:space:]]+(0*[2469]|11|feb|apr|jun|sep|nov)(,(0*[2469]|11|feb|apr|jun|sep|nov))*)[[:space:]]+[*?][[:space:]]*$')
                            || (oldSelf.hasValue() && oldSelf.value() == self)
                          message: that month never has that day
                          optionalOldSelf: true
                    retention:
                      description: Which backups to keep. Manual backups are never pruned.
                      default: {}
                      type: object
                      properties:
                        count:
                          default: 24
                          description: >-
                            How many scheduled backups to keep. The same number of snapshots for a continuous backup is
                            kept as well.
                          type: integer
                          minimum: 1
                          maximum: 1000
                        maxAge:
                          description: Also delete backups that are older than this, such as `30d`. The newest is always kept.
                          type: string
                          maxLength: 16
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,5}[dhms])+$')
                              message: 'must be a duration in d, h, m and s: write it like 30d'
                    destination:
                      description: 'Where backups are stored: exactly one of these.'
                      type: object
                      x-kubernetes-validations:
                        - rule: '[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x, x).size() == 1'
                          message: must have exactly one of s3, gcs, azure, volume
                      properties:
                        s3:
                          description: An S3 bucket.
                          type: object
                          required:
                            - bucket
                          x-kubernetes-validations:
                            - rule: >-
                                !has(self.kmsKeyID) || !has(self.serverSideEncryption) || self.serverSideEncryption !=
                                'AES256'
                              message: a kmsKeyID does not go with serverSideEncryption AES256
                          properties:
                            bucket:
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                                - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                                  message: must be the bucket's name alone, without s3:// or a path
                              description: The bucket, which must exist.
                            region:
                              default: us-east-1
                              description: The bucket's region.
                              type: string
                              minLength: 1
                              maxLength: 64
                            endpoint:
                              description: The URL of a store other than AWS.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                                  message: must be a URL like https://s3.example.com, with no password
                            forcePathStyle:
                              default: false
                              description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                              type: boolean
                            caSecretName:
                              description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be the name of an object in this namespace
                            credentialsSecretName:
                              description: >-
                                A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                                workload identity.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be the name of an object in this namespace
                            prefix:
                              default: ''
                              description: The prefix of every key.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                                  message: must be a plain path, without .. and without a scheme
                            serverSideEncryption:
                              description: 'How the store encrypts each file. If omitted: the bucket''s default.'
                              type: string
                              enum:
                                - AES256
                                - aws:kms
                                - aws:kms:dsse
                            kmsKeyID:
                              description: The KMS key for server-side encryption. On its own, it implies `aws:kms`.
                              type: string
                              maxLength: 2048
                            storageClass:
                              description: The storage class of the snapshots, such as `STANDARD_IA`.
                              type: string
                              maxLength: 64
                              x-kubernetes-validations:
                                - rule: '!(self in [''GLACIER'', ''DEEP_ARCHIVE''])'
                                  message: must be a class whose files can be read at once, such as GLACIER_IR
                        gcs:
                          description: A bucket of Google Cloud Storage.
                          type: object
                          required:
                            - bucket
                          properties:
                            bucket:
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                                - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                                  message: must be the bucket's name alone, without gs:// or a path
                              description: The bucket, which must exist.
                            endpoint:
                              description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                                  message: must be a URL like https://storage.example.com, with no password or query
                            credentialsSecretName:
                              description: >-
                                A Secret with a service account's key in `credentials.json`. If omitted: the Pod's
                                workload identity.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be the name of an object in this namespace
                            prefix:
                              default: ''
                              description: The prefix of every key.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                                  message: must be a plain path, without .. and without a scheme
                        azure:
                          description: A container of Azure Blob Storage.
                          type: object
                          required:
                            - account
                            - container
                          properties:
                            account:
                              type: string
                              maxLength: 24
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]+$')
                                  message: must be the storage account's name alone, in lower case
                              description: The storage account.
                            container:
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                                  message: must be the container's name alone, without a path
                              description: The container, which must exist.
                            endpoint:
                              description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                                  message: must be a URL like https://account.blob.example.com, with no password or query
                            credentialsSecretName:
                              description: >-
                                A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                                workload identity.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be the name of an object in this namespace
                            prefix:
                              default: ''
                              description: The prefix of every key.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                                  message: must be a plain path, without .. and without a scheme
                        volume:
                          description: A folder on a volume.
                          type: object
                          required:
                            - claimName
                          properties:
                            claimName:
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: must be the name of an object in this namespace
                              description: The name of a PVC that you created.
                            path:
                              default: ''
                              description: A path on that volume.
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                                  message: must be a plain path, without .. and without a scheme
                    compression:
                      default: None
                      description: How the files are compressed.
                      type: string
                      enum:
                        - None
                        - Gzip
                    encryption:
                      description: How the files are encrypted, before they leave the Pod.
                      type: object
                      properties:
                        recipients:
                          description: >-
                            age public keys. The identity of any one of them decrypts a file. With no key, nothing is
                            written.
                          maxItems: 8
                          type: array
                          items:
                            type: string
                            maxLength: 2100
                            x-kubernetes-validations:
                              - rule: self.matches('^[[:space:]\uFEFF\u00A0]*age1[a-z0-9]{58,}[[:space:]\u00A0]*$')
                                message: must be one public key of age, which starts with age1
                        identitySecretName:
                          description: >-
                            A Secret whose key `identity` decrypts the files. Only a restore reads it, so it need not
                            exist until then.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        includeCredentials:
                          description: >-
                            True: each backup also has the CAs, the token key and the passwords, encrypted, and a
                            restore into a new namespace brings them back. If omitted: false.
                          type: boolean
                    verify:
                      default: Checksum
                      description: >-
                        `Restore`: each backup is also restored and started in a second Job, and its hash is compared
                        with the member's.
                      type: string
                      enum:
                        - Checksum
                        - Restore
                    retrySeconds:
                      default: 300
                      description: How long a backup is retried after a transient error.
                      type: integer
                      minimum: 0
                      maximum: 2592000
                    beforeUpgrade:
                      default: false
                      description: 'True: a rollout to another minor version waits for a fresh backup.'
                      type: boolean
                    continuous:
                      description: Ship every change, so that any point in time can be restored.
                      default: {}
                      type: object
                      properties:
                        enabled:
                          default: false
                          description: Run a Pod that watches every key, and writes the changes to the destination.
                          type: boolean
                        intervalSeconds:
                          default: 10
                          description: How often that Pod writes the changes.
                          type: integer
                          minimum: 1
                          maximum: 3600
                    resources:
                      description: 'For every Pod that saves, fetches, restores or deletes. If omitted: what the namespace allows.'
                      type: object
                      properties:
                        requests:
                          description: What the scheduler reserves, such as `cpu` and `memory`.
                          type: object
                          additionalProperties:
                            title: quantity
                            x-kubernetes-preserve-unknown-fields: true
                        limits:
                          description: The most that the container may use.
                          type: object
                          additionalProperties:
                            title: quantity
                            x-kubernetes-preserve-unknown-fields: true
                    podTemplate:
                      description: What to add to the Pod that saves, fetches or deletes a snapshot.
                      type: object
                      properties:
                        metadata:
                          description: The Pod's labels and annotations.
                          type: object
                          properties:
                            labels:
                              description: Labels to add.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Annotations to add.
                              type: object
                              additionalProperties:
                                type: string
                        spec:
                          description: >-
                            The Pod's settings. A restore uses only the service account, environment variables and pull
                            Secrets.
                          type: object
                          properties:
                            nodeSelector:
                              description: As in a Pod.
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: >-
                                As in a Pod. Unless it has a `podAntiAffinity`, members prefer different nodes and
                                zones.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              description: As in a Pod.
                              maxItems: 64
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            topologySpreadConstraints:
                              description: As in a Pod.
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              description: As in a Pod.
                              type: string
                            imagePullSecrets:
                              description: As in a Pod.
                              maxItems: 16
                              type: array
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                            securityContext:
                              description: >-
                                Merged over the defaults: user, group and `fsGroup` 65532, non-root, the runtime's
                                seccomp profile.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            serviceAccountName:
                              description: As in a Pod. Its token is not mounted.
                              type: string
                            schedulerName:
                              description: As in a Pod.
                              type: string
                            runtimeClassName:
                              description: As in a Pod.
                              type: string
                            dnsPolicy:
                              description: As in a Pod. With `Default` or `None`, `dnsConfig` must search the cluster's domain.
                              type: string
                              enum:
                                - ClusterFirst
                                - ClusterFirstWithHostNet
                                - Default
                                - None
                            dnsConfig:
                              description: As in a Pod.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            hostAliases:
                              description: As in a Pod.
                              maxItems: 64
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            env:
                              description: Environment variables for the container, as in a Pod.
                              maxItems: 64
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            containerSecurityContext:
                              description: >-
                                Merged over the defaults: no capabilities, no privilege escalation, a read-only root
                                file system.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                restore:
                  description: A snapshot to start from. It is used only when the cluster is bootstrapped.
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x,
                        x).size() == 1 || [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure),
                        has(self.volume)].filter(x, x).size() == 0 && has(self.pointInTime)
                      message: must have exactly one of backupName, s3, gcs, azure, volume, or pointInTime alone
                  properties:
                    backupName:
                      description: An EtcdBackup in this namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    s3:
                      description: A snapshot in an S3 bucket.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without s3:// or a path
                          description: The bucket, which must exist.
                        region:
                          default: us-east-1
                          description: The bucket's region.
                          type: string
                          minLength: 1
                          maxLength: 64
                        endpoint:
                          description: The URL of a store other than AWS.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                              message: must be a URL like https://s3.example.com, with no password
                        forcePathStyle:
                          default: false
                          description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                          type: boolean
                        caSecretName:
                          description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        credentialsSecretName:
                          description: >-
                            A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    gcs:
                      description: A snapshot in Google Cloud Storage.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without gs:// or a path
                          description: The bucket, which must exist.
                        endpoint:
                          description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://storage.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with a service account's key in `credentials.json`. If omitted: the Pod's workload
                            identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    azure:
                      description: A snapshot in Azure Blob Storage.
                      type: object
                      required:
                        - account
                        - container
                        - key
                      properties:
                        account:
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]+$')
                              message: must be the storage account's name alone, in lower case
                          description: The storage account.
                        container:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                              message: must be the container's name alone, without a path
                          description: The container, which must exist.
                        endpoint:
                          description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://account.blob.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    volume:
                      description: 'A snapshot on a volume: a file, or a folder whose newest snapshot is used.'
                      type: object
                      required:
                        - claimName
                      properties:
                        claimName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                          description: The name of a PVC that you created.
                        path:
                          default: ''
                          description: A path on that volume.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    clusterID:
                      description: Which history to restore, if the folder contains several unrelated ones.
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]+$')
                          message: must be the status.clusterID of the EtcdCluster, in quotes
                    skipHashCheck:
                      default: false
                      description: True for a copy of `member/snap/db`, which has no checksum.
                      type: boolean
                    identitySecretName:
                      description: >-
                        A Secret whose key `identity` decrypts the files. If omitted: the one in the cluster's
                        `backup.encryption`.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    pointInTime:
                      description: >-
                        A point in time of a continuous backup. With no other source, it is looked up in the cluster's
                        own `backup.destination`.
                      type: object
                      x-kubernetes-validations:
                        - rule: '[has(self.time), has(self.revision), has(self.latest)].filter(x, x).size() == 1'
                          message: must have exactly one of time, revision, latest
                      properties:
                        time:
                          description: The last revision that was seen by this time, such as `2026-03-01T12:00:00Z`.
                          type: string
                          format: date-time
                        revision:
                          description: This revision.
                          type: integer
                          minimum: 1
                          maximum: 1000000000000000
                        latest:
                          description: The last revision that was shipped.
                          type: boolean
                          x-kubernetes-validations:
                            - rule: self
                              message: must be true, or be left out
                adopt:
                  description: A running etcd to take over. It is used only by a cluster that has no data yet.
                  type: object
                  required:
                    - endpoints
                  properties:
                    endpoints:
                      minItems: 1
                      maxItems: 16
                      type: array
                      description: Client URLs of the source. One that responds is enough.
                      items:
                        type: string
                        maxLength: 300
                        x-kubernetes-validations:
                          - rule: self.matches('^https?://[^/@?#, ]+/?$')
                            message: must be one URL such as http://old.apps.svc:2379
                    secretName:
                      description: >-
                        A Secret with root's credentials for the source, in any of `ca.crt`, `tls.crt`, `tls.key`,
                        `username`, `password`.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    peerCASecretName:
                      description: A Secret with the `tls.crt` and `tls.key` of the CA that the source's peers trust.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    peerAddress:
                      default: Name
                      description: '`ClusterIP`: for a source that cannot resolve `.svc` names.'
                      type: string
                      enum:
                        - Name
                        - ClusterIP
                    statefulSetName:
                      description: The source's StatefulSet, which the cutover scales down.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    serviceName:
                      description: The Service of the source's clients, which the cutover points at quorate's members.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    checkOnly:
                      default: false
                      description: >-
                        Report what would happen, and add no member. Setting it before the cutover withdraws the members
                        that have joined.
                      type: boolean
                    cutover:
                      default: Manual
                      description: '`Manual`: the source''s members leave only after the `cutover` annotation.'
                      type: string
                      enum:
                        - Manual
                        - Auto
                site:
                  description: Lets the cluster have members in another Kubernetes cluster or namespace.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                          message: must be a letter, then lower-case letters, digits and -
                      description: New members are named `<cluster>-<site>-<n>`. It cannot be changed.
                    role:
                      default: Voter
                      description: >-
                        A second `Voter` site stays a minority until the first is `Leaving`. `Standby`: one learner,
                        with no vote and no clients. `Leaving`: hand the cluster over, and remove this site's members.
                      type: string
                      enum:
                        - Voter
                        - Standby
                        - Leaving
                    expose:
                      description: How the other site, and outside clients, reach each member.
                      default: {}
                      type: object
                      properties:
                        type:
                          default: LoadBalancer
                          description: >-
                            The type of each member's Service. `ClusterIP` without `host` serves only this Kubernetes
                            cluster.
                          type: string
                          enum:
                            - LoadBalancer
                            - NodePort
                            - ClusterIP
                        host:
                          description: >-
                            A host name with `$(member)` in it. With `NodePort`, all members may share one name or IP
                            address. If omitted: the address of the load balancer, or of a node.
                          nullable: true
                          type: string
                          maxLength: 253
                        annotations:
                          description: Annotations for each member's Service. `$(member)` in a value stands for the member's name.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            type: string
                    invitationSecretName:
                      description: The Secret from `kubectl quorate invite`. It is omitted in the site that creates the cluster.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                services:
                  description: Services for clients, besides `<cluster>-client`.
                  maxItems: 16
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: '!has(self.nodePort) || self.type in ["NodePort","LoadBalancer"]'
                        message: nodePort needs the type NodePort or LoadBalancer
                      - rule: '!has(self.externalTrafficPolicy) || self.type in ["NodePort","LoadBalancer"]'
                        message: externalTrafficPolicy needs the type NodePort or LoadBalancer
                      - rule: '!has(self.loadBalancerClass) || self.type in ["LoadBalancer"]'
                        message: loadBalancerClass needs the type LoadBalancer
                      - rule: self.port == 2379 || !has(self.clusterIP) || self.clusterIP != 'None'
                        message: a headless Service leads straight to the Pods, so its port must be 2379
                    properties:
                      name:
                        type: string
                        maxLength: 22
                        x-kubernetes-validations:
                          - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                          - rule: self != 'client' && !self.matches('^[0-9]+$')
                            message: '''client'' and numbers name quorate''s own Services'
                        description: The Service is named `<cluster>-<name>`.
                      fullName:
                        description: The Service's full name, to use instead of `<cluster>-<name>`.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must be a letter, then letters, digits and -
                      type:
                        default: ClusterIP
                        description: As in a Service.
                        type: string
                        enum:
                          - ClusterIP
                          - NodePort
                          - LoadBalancer
                      clusterIP:
                        description: A fixed address, or `None` for a headless Service.
                        type: string
                        maxLength: 45
                      port:
                        default: 2379
                        description: The port that clients connect to.
                        type: integer
                        minimum: 1
                        maximum: 65535
                      nodePort:
                        description: As in a Service's port.
                        type: integer
                        minimum: 1
                        maximum: 65535
                      loadBalancerClass:
                        description: As in a Service.
                        type: string
                        maxLength: 317
                      loadBalancerSourceRanges:
                        description: As in a Service.
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 64
                      externalTrafficPolicy:
                        description: As in a Service.
                        type: string
                        enum:
                          - Cluster
                          - Local
                      trafficDistribution:
                        description: As in a Service.
                        type: string
                        maxLength: 64
                      roleSelector:
                        description: 'Send traffic only to members in this role. If omitted: to every voter.'
                        type: string
                        enum:
                          - leader
                          - follower
                      labels:
                        description: Labels for the Service.
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        description: Annotations for the Service.
                        type: object
                        additionalProperties:
                          type: string
                networkPolicy:
                  description: Who may reach the members.
                  default: {}
                  type: object
                  properties:
                    enabled:
                      default: false
                      description: Allow the traffic that members and Jobs need, and block all other traffic to members.
                      type: boolean
                    clients:
                      description: 'Who may reach the client port. If omitted: every Pod in the namespace.'
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: must have an ipBlock, or else a podSelector, a namespaceSelector or both
                        properties:
                          podSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          namespaceSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ipBlock:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    sites:
                      description: >-
                        Who may reach the peer and client ports as the other site. If omitted: everybody while the
                        members are exposed, and otherwise the members and operators in any namespace.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: must have an ipBlock, or else a podSelector, a namespaceSelector or both
                        properties:
                          podSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          namespaceSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ipBlock:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    metrics:
                      description: 'Who may reach the metrics port. If omitted: only the operator.'
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))
                            message: must have an ipBlock, or else a podSelector, a namespaceSelector or both
                        properties:
                          podSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          namespaceSelector:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ipBlock:
                            description: As in a NetworkPolicy.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                rollout:
                  description: How a new version or Pod template reaches the members.
                  default: {}
                  type: object
                  properties:
                    method:
                      default: InPlace
                      description: '`InPlace`: a new Pod on the same volume. `Replace`: a new member joins, then an old one leaves.'
                      type: string
                      enum:
                        - InPlace
                        - Replace
                    surge:
                      default: Always
                      description: >-
                        `Never`: for clusters with no room for an extra member. A member leaves before its replacement
                        joins, and no canary runs.
                      type: string
                      enum:
                        - Always
                        - Never
                    progressDeadlineSeconds:
                      default: 600
                      description: >-
                        How long a member on the new template revision may make no progress before the rollout is rolled
                        back. A shorter timeout under `repair` takes precedence.
                      type: integer
                      minimum: 5
                      maximum: 2592000
                    via:
                      description: >-
                        The versions to go through on the way to `spec.version`, in order. Each is a rollout of its own,
                        with the image of `image.repository`.
                      maxItems: 10
                      type: array
                      items:
                        type: string
                        maxLength: 12
                    canary:
                      description: The first member on a new version.
                      default: {}
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Try a new version or image on a learner first.
                          type: boolean
                        metadata:
                          description: For a member's Pod while that member is the canary.
                          type: object
                          properties:
                            labels:
                              description: Labels to add.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Annotations to add.
                              type: object
                              additionalProperties:
                                type: string
                        promotion:
                          description: When the canary becomes a voter.
                          default: {}
                          type: object
                          properties:
                            auto:
                              default: true
                              description: 'False: wait for the `promote` annotation, for as long as it takes.'
                              type: boolean
                            delaySeconds:
                              default: 30
                              description: How long the canary must pass its gates before it is promoted automatically.
                              type: integer
                              minimum: 0
                              maximum: 2592000
                            scaleDownDelaySeconds:
                              default: 30
                              description: The delay between the canary passing its gates and the first old member leaving.
                              type: integer
                              minimum: 0
                              maximum: 2592000
                repair:
                  description: When quorate gives up on a join or a member.
                  default: {}
                  type: object
                  properties:
                    joinTimeoutSeconds:
                      default: 120
                      description: >-
                        How long a join may make no progress before it is rolled back and retried. From the third
                        attempt on, only its Pod is recreated at first.
                      type: integer
                      minimum: 5
                      maximum: 2592000
                    unhealthyTimeoutSeconds:
                      default: 300
                      description: How long a member may be dead before it is replaced, or removed if quorate did not create it.
                      type: integer
                      minimum: 5
                      maximum: 2592000
                    unknownMembers:
                      default: RemoveIfDead
                      description: >-
                        What to do about a member that etcd lists and quorate did not create. A live one is never
                        removed.
                      type: string
                      enum:
                        - RemoveIfDead
                        - Report
                paused:
                  default: false
                  description: Observe and report, but change nothing, and recreate no Pod.
                  type: boolean
                terminationPolicy:
                  default: Retain
                  description: >-
                    `DoNotTerminate`: refuse deletion. `Retain`: keep volumes and Secrets, so that the same manifest
                    brings the cluster back. `Delete`: delete them too. No policy survives deleting the namespace.
                  type: string
                  enum:
                    - DoNotTerminate
                    - Retain
                    - Delete
            status:
              description: What quorate sees. It may be erased at any time.
              default:
                observedGeneration: -1
              type: object
              properties:
                observedGeneration:
                  type: number
                  description: The generation of the spec that this status describes.
                phase:
                  type: string
                  enum:
                    - Creating
                    - Running
                    - Updating
                    - Stopping
                    - Stopped
                    - Deleting
                    - Abnormal
                    - Failed
                  description: '`Abnormal`: there is quorum, but something is wrong. `Failed`: there is no quorum.'
                reason:
                  type: string
                  description: 'The reason that matters most: that of the `Ready` condition.'
                replicas:
                  type: integer
                  description: The number of voters.
                readyReplicas:
                  type: integer
                  description: The number of healthy voters.
                ready:
                  type: string
                  description: Healthy and desired voters, such as `2/3`.
                selector:
                  type: string
                  description: The label selector of the members' Pods.
                version:
                  description: The lowest version that a voter runs.
                  type: string
                leader:
                  description: The member that the majority follows.
                  type: string
                clusterID:
                  description: etcd's cluster ID, in hexadecimal.
                  type: string
                lineage:
                  description: The clusters that its data descends from, through restores and recoveries.
                  type: object
                  required:
                    - ancestors
                  properties:
                    restoredFrom:
                      description: The ID of the cluster whose data this cluster started with, if known.
                      type: string
                    ancestors:
                      type: array
                      description: >-
                        The clusters that this one replaced, then those that it was restored from. Each group is newest
                        first.
                      items:
                        type: object
                        required:
                          - clusterID
                          - until
                        properties:
                          clusterID:
                            type: string
                            description: The ancestor's cluster ID.
                          until:
                            type: string
                            format: date-time
                            description: When this cluster's lineage branched off from the ancestor.
                          replaced:
                            description: True if the ancestor's members were stopped permanently at that time.
                            type: boolean
                          revision:
                            description: 'After a failover: the last revision of the ancestor that was taken over.'
                            type: number
                alarms:
                  description: The alarms that etcd has raised.
                  type: array
                  items:
                    type: string
                volumeSize:
                  description: The size that the volumes have grown to under `storage.maxSize`.
                  type: string
                dataDiffers:
                  description: True while the voters' hashes differ. Backups wait meanwhile.
                  type: boolean
                survivor:
                  description: The member to recover from, while status offers a recovery.
                  type: string
                endpoint:
                  type: string
                  description: The URL for clients.
                members:
                  type: array
                  description: Every member that has a PVC or that etcd lists.
                  items:
                    type: object
                    required:
                      - name
                      - state
                      - memberJoined
                    properties:
                      name:
                        type: string
                        description: The name of the member, and of its Pod, PVC and Service.
                      id:
                        description: etcd's member ID, in hexadecimal.
                        type: string
                      site:
                        description: The site that runs it, if the cluster has `spec.site`.
                        type: string
                      state:
                        type: string
                        enum:
                          - Planned
                          - Registered
                          - Syncing
                          - Canary
                          - Standby
                          - Voter
                          - Unhealthy
                          - Leaving
                          - RollingBack
                          - Unknown
                          - Source
                          - Remote
                        description: The member's lifecycle state.
                      reason:
                        description: >-
                          Why it does not serve clients: `WaitingForTurn`, `Restarting` or `Stopped` if that is planned,
                          else a voter's fault.
                        type: string
                      message:
                        description: A readable explanation of that wait or fault.
                        type: string
                      podPhase:
                        description: '`Pending` until its container has run, and has a log.'
                        type: string
                        enum:
                          - Pending
                          - Running
                      role:
                        description: Its role in etcd.
                        type: string
                        enum:
                          - leader
                          - follower
                          - learner
                      memberJoined:
                        type: boolean
                        description: Whether etcd lists it as a voter.
                      version:
                        description: The etcd version that it reports.
                        type: string
                      node:
                        description: The node of its Pod.
                        type: string
                      dbSizeBytes:
                        description: The size of its database, rounded up by at most one eighth.
                        type: number
                      lag:
                        description: About how many entries it is behind the leader, if it responds. 0 when caught up.
                        type: number
                      revision:
                        description: 'While there is no quorum: the last observed revision of its database.'
                        type: number
                      restarts:
                        description: How often the kubelet has restarted its etcd, in all of its Pods.
                        type: integer
                      lastExit:
                        description: How its etcd last exited, other than by the deletion of its Pod.
                        type: object
                        required:
                          - reason
                          - code
                          - time
                        properties:
                          reason:
                            type: string
                            description: The kubelet's reason, such as `OOMKilled` or `Error`.
                          code:
                            type: integer
                            description: The exit code.
                          time:
                            type: string
                            format: date-time
                            description: When the process exited.
                      lastAction:
                        description: The last thing that quorate did to it.
                        type: object
                        required:
                          - name
                          - result
                          - reason
                          - message
                          - attempts
                          - time
                        properties:
                          name:
                            type: string
                            enum:
                              - memberJoin
                              - memberLeave
                              - switchover
                              - updatePeerURL
                            description: What was done.
                          result:
                            type: string
                            enum:
                              - Running
                              - Succeeded
                              - Failed
                            description: How it went.
                          reason:
                            type: string
                            description: The reason, while the action runs or after it failed.
                          message:
                            type: string
                            description: A readable explanation of the reason.
                          attempts:
                            type: integer
                            description: Which attempt this is, from 1.
                          time:
                            type: string
                            format: date-time
                            description: When the result last changed.
                sites:
                  description: The sites, if the cluster has `spec.site`.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - role
                      - primary
                      - voters
                      - healthyVoters
                    properties:
                      name:
                        type: string
                        description: The site's name.
                      role:
                        type: string
                        enum:
                          - Voter
                          - Standby
                          - Leaving
                        description: The role that the site has recorded in etcd.
                      primary:
                        type: boolean
                        description: Whether it keeps the majority, and runs users, backups and compaction.
                      voters:
                        type: integer
                        description: The number of its voters.
                      healthyVoters:
                        type: integer
                        description: The number of its healthy voters.
                standby:
                  description: The standby, in both sites, if one of them has that role.
                  type: object
                  required:
                    - connected
                  properties:
                    member:
                      description: Its name. Absent while it has yet to join.
                      type: string
                    connected:
                      type: boolean
                      description: Whether it is connected to the leader.
                    lagSeconds:
                      description: The age of the oldest change that it lacks, to within a factor of two, and 0 below 10 s.
                      type: integer
                    lastCurrentTime:
                      description: 'While it is behind or not connected: when it was last seen to have every change.'
                      type: string
                      format: date-time
                    keptPVC:
                      description: The volume of the previous standby, until this one has caught up.
                      type: string
                lastRestart:
                  description: The value of the last `restart` annotation that every member has restarted for.
                  type: string
                rotation:
                  description: The `rotate-credentials` requests.
                  type: object
                  properties:
                    running:
                      description: The value of the one that is being carried out.
                      type: string
                    last:
                      description: The value of the last one that has been carried out.
                      type: string
                rollout:
                  description: The latest rollout.
                  type: object
                  required:
                    - state
                    - from
                    - to
                    - canary
                    - rolledOut
                    - message
                  properties:
                    state:
                      type: string
                      enum:
                        - Pending
                        - Rolling
                        - Succeed
                        - Error
                      description: '`Error`: the rollout failed, and is rolled back.'
                    from:
                      type: string
                      description: The etcd version before the rollout.
                    to:
                      type: string
                      description: The etcd version after the rollout.
                    canary:
                      type: string
                      description: The canary's name, while there is one.
                    rolledOut:
                      type: integer
                      description: How many voters run the new template revision.
                    message:
                      type: string
                      description: What the rollout waits for, or why it failed.
                backup:
                  description: The points in time that a continuous backup can restore.
                  type: object
                  required:
                    - recoverableFrom
                    - recoverableUntil
                    - recoverableRevision
                  properties:
                    recoverableFrom:
                      type: string
                      format: date-time
                      description: The earliest time.
                    recoverableUntil:
                      type: string
                      format: date-time
                      description: 'The latest time: that of the last change that was shipped, or of a later snapshot.'
                    recoverableFromRevision:
                      description: The earliest revision.
                      type: number
                    recoverableRevision:
                      type: number
                      description: The latest revision.
                    unobserved:
                      description: Spans whose changes the shipper saw late. They can be restored by revision, but not by time.
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - until
                          - fromRevision
                          - untilRevision
                        properties:
                          from:
                            type: string
                            format: date-time
                            description: The last time that can be restored before the span.
                          until:
                            type: string
                            format: date-time
                            description: The first time that can be restored after the span.
                          fromRevision:
                            type: number
                            description: The revision before the span.
                          untilRevision:
                            type: number
                            description: The revision after the span.
                    earlier:
                      description: The latest windows from before a gap, a change of the encryption key, a restore or a recovery.
                      type: array
                      items:
                        type: object
                        required:
                          - recoverableFrom
                          - recoverableUntil
                          - recoverableRevision
                          - clusterID
                        properties:
                          recoverableFrom:
                            type: string
                            format: date-time
                            description: The earliest time.
                          recoverableUntil:
                            type: string
                            format: date-time
                            description: 'The latest time: that of the last change that was shipped, or of a later snapshot.'
                          recoverableFromRevision:
                            description: The earliest revision.
                            type: number
                          recoverableRevision:
                            type: number
                            description: The latest revision.
                          unobserved:
                            description: >-
                              Spans whose changes the shipper saw late. They can be restored by revision, but not by
                              time.
                            type: array
                            items:
                              type: object
                              required:
                                - from
                                - until
                                - fromRevision
                                - untilRevision
                              properties:
                                from:
                                  type: string
                                  format: date-time
                                  description: The last time that can be restored before the span.
                                until:
                                  type: string
                                  format: date-time
                                  description: The first time that can be restored after the span.
                                fromRevision:
                                  type: number
                                  description: The revision before the span.
                                untilRevision:
                                  type: number
                                  description: The revision after the span.
                          clusterID:
                            type: string
                            description: The cluster ID that the window belongs to.
                backupNamespace:
                  description: 'After a move from another namespace: that namespace, whose name the folder of the backups keeps.'
                  type: string
                backupsSuspended:
                  description: True while another site takes the cluster's backups.
                  type: boolean
                grantedUsers:
                  description: How many EtcdUsers are granted, while authentication is on.
                  type: integer
                lastBackupTime:
                  description: When the last good backup ended.
                  type: string
                  format: date-time
                quotaUsed:
                  description: The share of the quota that the largest database file takes up, such as `35%`, to within 2 points.
                  type: string
                agentImage:
                  description: The operator's agent image, which `kubectl quorate usage` runs.
                  type: string
                operator:
                  description: The operator that acts on the cluster, if that runs with a Lease.
                  type: object
                  required:
                    - lease
                    - acquireTime
                  properties:
                    lease:
                      type: string
                      description: The name of the operator's Lease.
                    acquireTime:
                      type: string
                      description: When the operator acquired that Lease.
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: The cluster's conditions, each with its reason.
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether the condition is true.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The member, the cause, and what happens next and when.
                      observedGeneration:
                        type: number
                        description: The generation of the spec that the condition describes.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When `status` last changed.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdbackups.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: etcd.quorate.dev
  names:
    kind: EtcdBackup
    listKind: EtcdBackupList
    plural: etcdbackups
    singular: etcdbackup
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterName
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Size
          type: string
          jsonPath: .status.sizeBytes
        - name: Time
          type: string
          jsonPath: .status.startTime
        - name: Revision
          type: string
          jsonPath: .status.revision
        - name: Verified
          type: string
          jsonPath: .status.verified
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          description: One verified snapshot of an EtcdCluster.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
              description: What to back up, and where to.
              properties:
                clusterName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot change
                  description: The EtcdCluster to back up.
                destination:
                  description: 'Where the backup is stored. If omitted: the cluster''s `spec.backup.destination`.'
                  type: object
                  x-kubernetes-validations:
                    - rule: '[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x, x).size() == 1'
                      message: must have exactly one of s3, gcs, azure, volume
                  properties:
                    s3:
                      description: An S3 bucket.
                      type: object
                      required:
                        - bucket
                      x-kubernetes-validations:
                        - rule: >-
                            !has(self.kmsKeyID) || !has(self.serverSideEncryption) || self.serverSideEncryption !=
                            'AES256'
                          message: a kmsKeyID does not go with serverSideEncryption AES256
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without s3:// or a path
                          description: The bucket, which must exist.
                        region:
                          default: us-east-1
                          description: The bucket's region.
                          type: string
                          minLength: 1
                          maxLength: 64
                        endpoint:
                          description: The URL of a store other than AWS.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                              message: must be a URL like https://s3.example.com, with no password
                        forcePathStyle:
                          default: false
                          description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                          type: boolean
                        caSecretName:
                          description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        credentialsSecretName:
                          description: >-
                            A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                        serverSideEncryption:
                          description: 'How the store encrypts each file. If omitted: the bucket''s default.'
                          type: string
                          enum:
                            - AES256
                            - aws:kms
                            - aws:kms:dsse
                        kmsKeyID:
                          description: The KMS key for server-side encryption. On its own, it implies `aws:kms`.
                          type: string
                          maxLength: 2048
                        storageClass:
                          description: The storage class of the snapshots, such as `STANDARD_IA`.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: '!(self in [''GLACIER'', ''DEEP_ARCHIVE''])'
                              message: must be a class whose files can be read at once, such as GLACIER_IR
                    gcs:
                      description: A bucket of Google Cloud Storage.
                      type: object
                      required:
                        - bucket
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without gs:// or a path
                          description: The bucket, which must exist.
                        endpoint:
                          description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://storage.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with a service account's key in `credentials.json`. If omitted: the Pod's workload
                            identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    azure:
                      description: A container of Azure Blob Storage.
                      type: object
                      required:
                        - account
                        - container
                      properties:
                        account:
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]+$')
                              message: must be the storage account's name alone, in lower case
                          description: The storage account.
                        container:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                              message: must be the container's name alone, without a path
                          description: The container, which must exist.
                        endpoint:
                          description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://account.blob.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    volume:
                      description: A folder on a volume.
                      type: object
                      required:
                        - claimName
                      properties:
                        claimName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                          description: The name of a PVC that you created.
                        path:
                          default: ''
                          description: A path on that volume.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                deletionPolicy:
                  default: Retain
                  description: Whether deleting this object deletes its file. Deleting the namespace never does.
                  type: string
                  enum:
                    - Retain
                    - Delete
            status:
              type: object
              description: How it went, and where the file is.
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                  description: '`Succeeded`: the file was read back and verified.'
                message:
                  type: string
                  description: What the backup waits for, or why it failed.
                url:
                  description: The file's URL, once the backup has succeeded.
                  type: string
                revision:
                  description: The backup contains every write up to this revision, and possibly a few more.
                  type: number
                sizeBytes:
                  description: The size of the file.
                  type: number
                sha256:
                  description: The SHA-256 of the file.
                  type: string
                verified:
                  description: How the backup was verified, once it has succeeded.
                  type: string
                  enum:
                    - Checksum
                    - Restore
                recipients:
                  description: The public keys that the file is encrypted to.
                  type: array
                  items:
                    type: string
                credentialsID:
                  description: A fingerprint of the credentials, if the backup includes them.
                  type: string
                version:
                  description: The etcd version that wrote the snapshot.
                  type: string
                member:
                  description: The member that the snapshot is taken from.
                  type: string
                startTime:
                  description: When the backup began.
                  type: string
                  format: date-time
                step:
                  description: The current step of the latest attempt. It is removed once that attempt's Jobs have been deleted.
                  type: string
                  enum:
                    - Saving
                    - Saved
                    - Verifying
                stepTime:
                  description: When that step began.
                  type: string
                  format: date-time
                workPVC:
                  description: 'With `verify: Restore`, the PVC that the attempt restores the snapshot on.'
                  type: string
                attempts:
                  description: How many attempts have failed.
                  type: integer
                retryTime:
                  description: When the next attempt begins, after one has failed.
                  type: string
                  format: date-time
                deadline:
                  description: When retries end.
                  type: string
                  format: date-time
                completionTime:
                  description: When the backup succeeded or failed.
                  type: string
                  format: date-time
                destination:
                  description: Where the backup is stored.
                  type: object
                  x-kubernetes-validations:
                    - rule: '[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x, x).size() == 1'
                      message: must have exactly one of s3, gcs, azure, volume
                  properties:
                    s3:
                      description: An S3 bucket.
                      type: object
                      required:
                        - bucket
                      x-kubernetes-validations:
                        - rule: >-
                            !has(self.kmsKeyID) || !has(self.serverSideEncryption) || self.serverSideEncryption !=
                            'AES256'
                          message: a kmsKeyID does not go with serverSideEncryption AES256
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without s3:// or a path
                          description: The bucket, which must exist.
                        region:
                          default: us-east-1
                          description: The bucket's region.
                          type: string
                          minLength: 1
                          maxLength: 64
                        endpoint:
                          description: The URL of a store other than AWS.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                              message: must be a URL like https://s3.example.com, with no password
                        forcePathStyle:
                          default: false
                          description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                          type: boolean
                        caSecretName:
                          description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        credentialsSecretName:
                          description: >-
                            A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                        serverSideEncryption:
                          description: 'How the store encrypts each file. If omitted: the bucket''s default.'
                          type: string
                          enum:
                            - AES256
                            - aws:kms
                            - aws:kms:dsse
                        kmsKeyID:
                          description: The KMS key for server-side encryption. On its own, it implies `aws:kms`.
                          type: string
                          maxLength: 2048
                        storageClass:
                          description: The storage class of the snapshots, such as `STANDARD_IA`.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: '!(self in [''GLACIER'', ''DEEP_ARCHIVE''])'
                              message: must be a class whose files can be read at once, such as GLACIER_IR
                    gcs:
                      description: A bucket of Google Cloud Storage.
                      type: object
                      required:
                        - bucket
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without gs:// or a path
                          description: The bucket, which must exist.
                        endpoint:
                          description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://storage.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with a service account's key in `credentials.json`. If omitted: the Pod's workload
                            identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    azure:
                      description: A container of Azure Blob Storage.
                      type: object
                      required:
                        - account
                        - container
                      properties:
                        account:
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]+$')
                              message: must be the storage account's name alone, in lower case
                          description: The storage account.
                        container:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                              message: must be the container's name alone, without a path
                          description: The container, which must exist.
                        endpoint:
                          description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://account.blob.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        prefix:
                          default: ''
                          description: The prefix of every key.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    volume:
                      description: A folder on a volume.
                      type: object
                      required:
                        - claimName
                      properties:
                        claimName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                          description: The name of a PVC that you created.
                        path:
                          default: ''
                          description: A path on that volume.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                key:
                  description: The file's path in the bucket or on the volume.
                  type: string
                namespace:
                  description: The namespace that took the backup. A copy elsewhere never deletes the file.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdrestores.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: etcd.quorate.dev
  names:
    kind: EtcdRestore
    listKind: EtcdRestoreList
    plural: etcdrestores
    singular: etcdrestore
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterName
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Revision
          type: string
          jsonPath: .status.revision
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          description: Puts an EtcdCluster back to a backup, in place and once.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
                - clusterID
                - source
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: 'cannot change: delete this EtcdRestore, or create another'
              description: Which cluster, and what to restore.
              properties:
                clusterName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: must be the name of an object in this namespace
                  description: The EtcdCluster to restore.
                clusterID:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]+$')
                      message: must be the status.clusterID of the EtcdCluster, in quotes
                  description: That cluster's `status.clusterID`. A restore changes that, so this object can act only once.
                source:
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x,
                        x).size() == 1 || [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure),
                        has(self.volume)].filter(x, x).size() == 0 && has(self.pointInTime)
                      message: must have exactly one of backupName, s3, gcs, azure, volume, or pointInTime alone
                  description: What to restore, with the fields of an EtcdCluster's `spec.restore`.
                  properties:
                    backupName:
                      description: An EtcdBackup in this namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    s3:
                      description: A snapshot in an S3 bucket.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without s3:// or a path
                          description: The bucket, which must exist.
                        region:
                          default: us-east-1
                          description: The bucket's region.
                          type: string
                          minLength: 1
                          maxLength: 64
                        endpoint:
                          description: The URL of a store other than AWS.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                              message: must be a URL like https://s3.example.com, with no password
                        forcePathStyle:
                          default: false
                          description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                          type: boolean
                        caSecretName:
                          description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        credentialsSecretName:
                          description: >-
                            A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    gcs:
                      description: A snapshot in Google Cloud Storage.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without gs:// or a path
                          description: The bucket, which must exist.
                        endpoint:
                          description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://storage.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with a service account's key in `credentials.json`. If omitted: the Pod's workload
                            identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    azure:
                      description: A snapshot in Azure Blob Storage.
                      type: object
                      required:
                        - account
                        - container
                        - key
                      properties:
                        account:
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]+$')
                              message: must be the storage account's name alone, in lower case
                          description: The storage account.
                        container:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                              message: must be the container's name alone, without a path
                          description: The container, which must exist.
                        endpoint:
                          description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://account.blob.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    volume:
                      description: 'A snapshot on a volume: a file, or a folder whose newest snapshot is used.'
                      type: object
                      required:
                        - claimName
                      properties:
                        claimName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                          description: The name of a PVC that you created.
                        path:
                          default: ''
                          description: A path on that volume.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    clusterID:
                      description: Which history to restore, if the folder contains several unrelated ones.
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]+$')
                          message: must be the status.clusterID of the EtcdCluster, in quotes
                    skipHashCheck:
                      default: false
                      description: True for a copy of `member/snap/db`, which has no checksum.
                      type: boolean
                    identitySecretName:
                      description: >-
                        A Secret whose key `identity` decrypts the files. If omitted: the one in the cluster's
                        `backup.encryption`.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    pointInTime:
                      description: >-
                        A point in time of a continuous backup. With no other source, it is looked up in the cluster's
                        own `backup.destination`.
                      type: object
                      x-kubernetes-validations:
                        - rule: '[has(self.time), has(self.revision), has(self.latest)].filter(x, x).size() == 1'
                          message: must have exactly one of time, revision, latest
                      properties:
                        time:
                          description: The last revision that was seen by this time, such as `2026-03-01T12:00:00Z`.
                          type: string
                          format: date-time
                        revision:
                          description: This revision.
                          type: integer
                          minimum: 1
                          maximum: 1000000000000000
                        latest:
                          description: The last revision that was shipped.
                          type: boolean
                          x-kubernetes-validations:
                            - rule: self
                              message: must be true, or be left out
            status:
              type: object
              description: How it goes.
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                  description: '`Succeeded`: clients are served from the restored data. `Failed`: nothing has changed.'
                message:
                  type: string
                  description: What the restore is doing or waiting for, or why it failed.
                revision:
                  description: The revision that was restored, before it was bumped.
                  type: number
                deadline:
                  description: When the restore fails, unless it gets past the step in `message`.
                  type: string
                  format: date-time
                completionTime:
                  description: When the restore succeeded or failed.
                  type: string
                  format: date-time
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdkeyrestores.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: etcd.quorate.dev
  names:
    kind: EtcdKeyRestore
    listKind: EtcdKeyRestoreList
    plural: etcdkeyrestores
    singular: etcdkeyrestore
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterName
        - name: Prefix
          type: string
          jsonPath: .spec.prefix
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          description: Puts the keys under one prefix of a running EtcdCluster back to a backup, once.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
                - clusterID
                - prefix
                - source
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: 'cannot change: delete this EtcdKeyRestore, or create another'
              description: Which cluster, which keys, and what to restore them from.
              properties:
                clusterName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: must be the name of an object in this namespace
                  description: The EtcdCluster to write the keys to.
                clusterID:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]+$')
                      message: must be the status.clusterID of the EtcdCluster, in quotes
                  description: That cluster's `status.clusterID`. No other cluster is written to.
                prefix:
                  type: string
                  maxLength: 1024
                  x-kubernetes-validations:
                    - rule: self != ''
                      message: 'must not be empty: to restore every key, use an EtcdRestore'
                  description: The keys that start with this text are restored. `/teams/a` also covers `/teams/ab`.
                source:
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].filter(x,
                        x).size() == 1 || [has(self.backupName), has(self.s3), has(self.gcs), has(self.azure),
                        has(self.volume)].filter(x, x).size() == 0 && has(self.pointInTime)
                      message: must have exactly one of backupName, s3, gcs, azure, volume, or pointInTime alone
                  description: What to restore, with the fields of an EtcdCluster's `spec.restore`.
                  properties:
                    backupName:
                      description: An EtcdBackup in this namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    s3:
                      description: A snapshot in an S3 bucket.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without s3:// or a path
                          description: The bucket, which must exist.
                        region:
                          default: us-east-1
                          description: The bucket's region.
                          type: string
                          minLength: 1
                          maxLength: 64
                        endpoint:
                          description: The URL of a store other than AWS.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ]+(/[^ ]*)?$')
                              message: must be a URL like https://s3.example.com, with no password
                        forcePathStyle:
                          default: false
                          description: Put the bucket's name in the URL's path. Most stores other than AWS need this.
                          type: boolean
                        caSecretName:
                          description: A Secret whose `ca.crt` has signed the endpoint's certificate.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        credentialsSecretName:
                          description: >-
                            A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    gcs:
                      description: A snapshot in Google Cloud Storage.
                      type: object
                      required:
                        - bucket
                        - key
                      properties:
                        bucket:
                          type: string
                          maxLength: 255
                          x-kubernetes-validations:
                            - rule: self.matches('^[A-Za-z0-9][-A-Za-z0-9._]*$')
                              message: must be the bucket's name alone, without gs:// or a path
                          description: The bucket, which must exist.
                        endpoint:
                          description: A URL to use instead of Google's. No credentials are sent to an `http` URL.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://storage.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with a service account's key in `credentials.json`. If omitted: the Pod's workload
                            identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    azure:
                      description: A snapshot in Azure Blob Storage.
                      type: object
                      required:
                        - account
                        - container
                        - key
                      properties:
                        account:
                          type: string
                          maxLength: 24
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]+$')
                              message: must be the storage account's name alone, in lower case
                          description: The storage account.
                        container:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                              message: must be the container's name alone, without a path
                          description: The container, which must exist.
                        endpoint:
                          description: The account's URL, if it is not `https://<account>.blob.core.windows.net`.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@ ?]+(/[^ ?]*)?$')
                              message: must be a URL like https://account.blob.example.com, with no password or query
                        credentialsSecretName:
                          description: >-
                            A Secret with `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`. If omitted: the Pod's
                            workload identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                        key:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                          description: A file, or a folder whose newest snapshot is used.
                    volume:
                      description: 'A snapshot on a volume: a file, or a folder whose newest snapshot is used.'
                      type: object
                      required:
                        - claimName
                      properties:
                        claimName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be the name of an object in this namespace
                          description: The name of a PVC that you created.
                        path:
                          default: ''
                          description: A path on that volume.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)|://'')'
                              message: must be a plain path, without .. and without a scheme
                    clusterID:
                      description: Which history to restore, if the folder contains several unrelated ones.
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]+$')
                          message: must be the status.clusterID of the EtcdCluster, in quotes
                    skipHashCheck:
                      default: false
                      description: True for a copy of `member/snap/db`, which has no checksum.
                      type: boolean
                    identitySecretName:
                      description: >-
                        A Secret whose key `identity` decrypts the files. If omitted: the one in the cluster's
                        `backup.encryption`.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                    pointInTime:
                      description: >-
                        A point in time of a continuous backup. With no other source, it is looked up in the cluster's
                        own `backup.destination`.
                      type: object
                      x-kubernetes-validations:
                        - rule: '[has(self.time), has(self.revision), has(self.latest)].filter(x, x).size() == 1'
                          message: must have exactly one of time, revision, latest
                      properties:
                        time:
                          description: The last revision that was seen by this time, such as `2026-03-01T12:00:00Z`.
                          type: string
                          format: date-time
                        revision:
                          description: This revision.
                          type: integer
                          minimum: 1
                          maximum: 1000000000000000
                        latest:
                          description: The last revision that was shipped.
                          type: boolean
                          x-kubernetes-validations:
                            - rule: self
                              message: must be true, or be left out
                dryRun:
                  default: false
                  description: 'True: only count the keys. No backup is taken, and no key changes.'
                  type: boolean
                skipBackup:
                  default: false
                  description: 'True: take no backup first. The restore then cannot be undone.'
                  type: boolean
            status:
              type: object
              description: How it goes.
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                  description: After `Failed`, the message says whether any key has changed.
                message:
                  type: string
                  description: What the restore is doing or waiting for, or why it failed.
                revision:
                  description: The revision of the source, once it has been read.
                  type: number
                deadline:
                  description: When the restore fails, unless it gets past the step in `message`.
                  type: string
                  format: date-time
                completionTime:
                  description: When the restore succeeded or failed.
                  type: string
                  format: date-time
                startRevision:
                  description: The cluster's revision when the restore began.
                  type: number
                backupName:
                  description: The EtcdBackup that was taken first. Restoring from it is the undo.
                  type: string
                keys:
                  description: What was done, once it has succeeded. In a dry run, what would be done.
                  type: object
                  required:
                    - created
                    - changed
                    - deleted
                    - unchanged
                    - writtenSince
                    - leaseGone
                  properties:
                    created:
                      type: number
                      description: Keys that were missing, and were put back.
                    changed:
                      type: number
                      description: Keys that got the source's value and lease.
                    deleted:
                      type: number
                      description: Keys that the source does not have.
                    unchanged:
                      type: number
                      description: Keys that were equal to the source's when the restore began.
                    writtenSince:
                      type: number
                      description: Keys left alone, because a client wrote or deleted them after `startRevision`.
                    leaseGone:
                      type: number
                      description: Keys left alone, because their lease in the source no longer exists.
                hasWritten:
                  description: True once keys may have been written.
                  type: boolean
                workPVC:
                  description: The PVC with the restore's scratch data, until it has been deleted.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdusers.etcd.quorate.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: etcd.quorate.dev
  names:
    kind: EtcdUser
    listKind: EtcdUserList
    plural: etcdusers
    singular: etcduser
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.cluster.name
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Secret
          type: string
          jsonPath: .status.binding.name
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          description: A user of an EtcdCluster that grants this namespace a prefix. Its certificate is put into a Secret.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - cluster
              description: Which cluster, and which keys.
              properties:
                cluster:
                  type: object
                  required:
                    - name
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: 'cannot change: create another EtcdUser for another cluster'
                  description: The cluster whose `auth.grants` list this namespace. It cannot change.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be the name of an object in this namespace
                      description: The name of the EtcdCluster.
                    namespace:
                      description: 'Its namespace. If omitted: the namespace of this EtcdUser.'
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                permissions:
                  description: >-
                    What the user may do. Each prefix must start with a granted prefix. If omitted or empty: read and
                    write all that is granted.
                  maxItems: 64
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - prefix
                  items:
                    type: object
                    required:
                      - prefix
                    properties:
                      prefix:
                        type: string
                        maxLength: 1024
                        description: The keys that start with this. `""` is all keys.
                      access:
                        default: ReadWrite
                        description: What the user may do with them.
                        type: string
                        enum:
                          - Read
                          - Write
                          - ReadWrite
                secretName:
                  description: 'The Secret to create in this namespace. If omitted: `<name>-etcd`.'
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: must be the name of an object in this namespace
            status:
              default:
                observedGeneration: -1
              type: object
              description: Whether it works.
              properties:
                observedGeneration:
                  type: number
                  description: The generation of the spec that this status describes.
                username:
                  description: The user's name in etcd, and the common name of its certificate.
                  type: string
                permissions:
                  description: What the user may do.
                  maxItems: 64
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - prefix
                  items:
                    type: object
                    required:
                      - prefix
                    properties:
                      prefix:
                        type: string
                        maxLength: 1024
                        description: The keys that start with this. `""` is all keys.
                      access:
                        default: ReadWrite
                        description: What the user may do with them.
                        type: string
                        enum:
                          - Read
                          - Write
                          - ReadWrite
                binding:
                  description: The Secret with the certificate, as the Service Binding specification has it.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      description: The name of the Secret.
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: '`Ready` is True once the certificate works.'
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether the condition is true.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The member, the cause, and what happens next and when.
                      observedGeneration:
                        type: number
                        description: The generation of the spec that the condition describes.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When `status` last changed.
---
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
