apiVersion: v2
name: etcd
version: 1.2.3
description: An etcd with the object names, labels, root password Secret and service.annotations of the Bitnami chart.
