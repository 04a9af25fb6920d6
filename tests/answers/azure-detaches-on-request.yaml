# Azure's operator deletes the cloud's resource unless its reconcile policy says otherwise.
# run: impact flexibleserver/erased -n shop --fail-on dangers --complete
# expect: exit 1
# run: impact flexibleserver/kept -n shop --fail-on dangers --complete
# expect: exit 0
# run: impact resourcegroup/all -n shop --fail-on dangers --complete
# expect: exit 1
# run: impact virtualnetwork/net -n shop --fail-on dangers --complete
# expect: exit 0
---
{apiVersion: dbforpostgresql.azure.com/v1, kind: FlexibleServer, metadata: {namespace: shop, name: erased}}
---
{apiVersion: dbforpostgresql.azure.com/v1, kind: FlexibleServer, metadata: {namespace: shop, name: kept,
 annotations: {serviceoperator.azure.com/reconcile-policy: detach-on-delete}}}
---
{apiVersion: resources.azure.com/v1, kind: ResourceGroup, metadata: {namespace: shop, name: all}}
---
{apiVersion: network.azure.com/v1, kind: VirtualNetwork, metadata: {namespace: shop, name: net}}
