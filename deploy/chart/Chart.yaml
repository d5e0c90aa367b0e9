apiVersion: v2
name: quorate
description: A Kubernetes operator that keeps etcd's membership right
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
