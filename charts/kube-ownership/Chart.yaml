apiVersion: v2
name: kube-ownership
description: Reports the orphaned, missing and contested objects of Argo CD, Flux and Helm
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
keywords: [gitops, argocd, flux, helm, ownership]
annotations:
  artifacthub.io/license: Apache-2.0
