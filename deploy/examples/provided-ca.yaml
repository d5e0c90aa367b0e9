# quorate signs with the CA in the Secret company-ca, such as cert-manager makes for a Certificate with isCA: true.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: provided
spec:
  tls:
    mode: Provided
    caSecretName: company-ca
