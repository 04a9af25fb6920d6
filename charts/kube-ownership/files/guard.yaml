# What the guard is asked about, by API group. Never Secrets: a request would carry their content.
resources:
  "": [namespaces, persistentvolumeclaims, persistentvolumes]
  apiextensions.k8s.io: [customresourcedefinitions]
  apps: [statefulsets]
  argoproj.io: [applications, applicationsets]
  helm.toolkit.fluxcd.io: [helmreleases]
  kustomize.toolkit.fluxcd.io: [kustomizations]
  # The data kinds.
  postgresql.cnpg.io: [clusters]
  acid.zalan.do: [postgresqls]
  postgres-operator.crunchydata.com: [postgresclusters]
  elasticsearch.k8s.elastic.co: [elasticsearches]
  kafka.strimzi.io: [kafkatopics]
  objectbucket.io: [objectbucketclaims]
  documentdb.services.k8s.aws: [dbclusters]
  dynamodb.services.k8s.aws: [tables]
  keyspaces.services.k8s.aws: [keyspaces, tables]
  memorydb.services.k8s.aws: [clusters]
  opensearchservice.services.k8s.aws: [domains]
  rds.services.k8s.aws: [dbclusters, dbinstances]
  s3.services.k8s.aws: [buckets]
  alloydb.cnrm.cloud.google.com: [alloydbclusters]
  bigquery.cnrm.cloud.google.com: [bigquerydatasets, bigquerytables]
  bigtable.cnrm.cloud.google.com: [bigtableinstances, bigtabletables]
  firestore.cnrm.cloud.google.com: [firestoredatabases]
  spanner.cnrm.cloud.google.com: [spannerdatabases, spannerinstances]
  sql.cnrm.cloud.google.com: [sqldatabases, sqlinstances]
  storage.cnrm.cloud.google.com: [storagebuckets]

# Kubernetes' own, which only continue what somebody else began. They are named one by one, because kube-system also
# holds argocd-manager.
users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
accountsInKubeSystem:
  - cronjob-controller
  - daemon-set-controller
  - deployment-controller
  - endpoint-controller
  - endpointslice-controller
  - ephemeral-volume-controller
  - generic-garbage-collector
  - job-controller
  - namespace-controller
  - node-controller
  - persistent-volume-binder
  - pod-garbage-collector
  - replicaset-controller
  - replication-controller
  - resource-claim-controller
  - statefulset-controller
  - ttl-after-finished-controller
