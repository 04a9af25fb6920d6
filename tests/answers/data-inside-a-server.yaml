# Queues and Ceph's file systems and pools hold data that no claim shows. Each kind has its own way to keep it.
# run: impact queue/erased -n shop --fail-on dangers --complete
# expect: exit 1
# run: impact queue/kept -n shop --fail-on dangers --complete
# expect: exit 0
# run: impact cephfilesystem/erased -n shop --fail-on dangers --complete
# expect: exit 1
# run: impact cephfilesystem/kept -n shop --fail-on dangers --complete
# expect: exit 0
# run: impact cephblockpool/erased -n shop --fail-on dangers --complete
# expect: exit 1
# run: impact cephblockpool/kept -n shop --fail-on dangers --complete
# expect: exit 0
---
{apiVersion: rabbitmq.com/v1beta1, kind: Queue, metadata: {namespace: shop, name: erased}, spec: {name: orders}}
---
{apiVersion: rabbitmq.com/v1beta1, kind: Queue, metadata: {namespace: shop, name: kept}, spec: {deletionPolicy: retain}}
---
{apiVersion: ceph.rook.io/v1, kind: CephFilesystem, metadata: {namespace: shop, name: erased}, spec: {preservePoolsOnDelete: true}}
---
{apiVersion: ceph.rook.io/v1, kind: CephFilesystem, metadata: {namespace: shop, name: kept}, spec: {preserveFilesystemOnDelete: true}}
---
{apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {namespace: shop, name: erased, annotations: {rook.io/force-deletion: 'true'}}}
---
{apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {namespace: shop, name: kept}}
