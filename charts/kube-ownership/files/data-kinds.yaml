# The operators' kinds whose deletion can destroy stored data: by API group, each with its plural. The program is built
# with this list, and the chart has the guard asked about each. src/tools/data/ has their rules.

# Operators that keep their data in claims.
acid.zalan.do: {postgresql: postgresqls}
cdi.kubevirt.io: {DataVolume: datavolumes}
clickhouse.altinity.com: {ClickHouseInstallation: clickhouseinstallations}
elasticsearch.k8s.elastic.co: {Elasticsearch: elasticsearches}
kafka.strimzi.io: {Kafka: kafkas, KafkaNodePool: kafkanodepools, KafkaTopic: kafkatopics}
pgv2.percona.com: {PerconaPGCluster: perconapgclusters}
postgres-operator.crunchydata.com: {PostgresCluster: postgresclusters}
postgresql.cnpg.io: {Cluster: clusters, Database: databases}
postgresql.k8s.enterprisedb.io: {Cluster: clusters, Database: databases}
psmdb.percona.com: {PerconaServerMongoDB: perconaservermongodbs}
pxc.percona.com: {PerconaXtraDBCluster: perconaxtradbclusters}
rabbitmq.com: {RabbitmqCluster: rabbitmqclusters, Queue: queues, Vhost: vhosts}

# Data in a server, a storage system or another cluster.
ceph.rook.io: {CephBlockPool: cephblockpools, CephFilesystem: cephfilesystems}
cluster.x-k8s.io: {Cluster: clusters}
k8s.mariadb.com: {Database: databases}
longhorn.io: {Backup: backups, Volume: volumes}
objectbucket.io: {ObjectBucketClaim: objectbucketclaims}
snapshot.storage.k8s.io: {VolumeSnapshot: volumesnapshots}

# The commonest of a cloud's. The program also knows others by their names.
documentdb.services.k8s.aws: {DBCluster: dbclusters}
dynamodb.services.k8s.aws: {Table: tables}
keyspaces.services.k8s.aws: {Keyspace: keyspaces, Table: tables}
memorydb.services.k8s.aws: {Cluster: clusters}
opensearchservice.services.k8s.aws: {Domain: domains}
rds.services.k8s.aws: {DBCluster: dbclusters, DBInstance: dbinstances}
s3.services.k8s.aws: {Bucket: buckets}
alloydb.cnrm.cloud.google.com: {AlloyDBCluster: alloydbclusters}
bigquery.cnrm.cloud.google.com: {BigQueryDataset: bigquerydatasets, BigQueryTable: bigquerytables}
bigtable.cnrm.cloud.google.com: {BigtableInstance: bigtableinstances, BigtableTable: bigtabletables}
firestore.cnrm.cloud.google.com: {FirestoreDatabase: firestoredatabases}
spanner.cnrm.cloud.google.com: {SpannerDatabase: spannerdatabases, SpannerInstance: spannerinstances}
sql.cnrm.cloud.google.com: {SQLDatabase: sqldatabases, SQLInstance: sqlinstances}
storage.cnrm.cloud.google.com: {StorageBucket: storagebuckets}
