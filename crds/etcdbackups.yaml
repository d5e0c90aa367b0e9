# Made from src/api by "npm run generate".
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
