# A report as v1alpha1 stores it. Every later version must adopt it whole, so this file never changes.
apiVersion: kube-ownership.dev/v1alpha1
kind: OwnershipReport
metadata:
  name: kustomization-apps
  namespace: flux-system
  labels:
    kube-ownership.dev/clean: "false"
    kube-ownership.dev/subject-kind: Kustomization
    velero.io/exclude-from-backup: "true"
spec:
  subject: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization, namespace: flux-system, name: apps}
status:
  membership: Recorded
  summary: {members: 1, claimed: 0, orphaned: 0, missing: 1, contested: 0, danglingOwners: 0, retained: 0, remote: 0,
    undetermined: 0, unmanaged: 0, unchecked: 0, ignored: 0}
  findings:
  - type: Missing
    reason: Absent
    object: {group: apps, kind: Deployment, namespace: default, name: web}
    related: []
    since: "2026-01-02T00:00:00Z"
    message: Listed, but it doesn't exist. Sync the manager, or remove it from the source.
  omittedFindings: 0
  conditions:
  - {type: Orphaned, status: "False", reason: NoneFound, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: Missing, status: "True", reason: Absent, message: Deployment default/web., lastTransitionTime: "2026-01-02T00:00:00Z"}
  - {type: Contested, status: "False", reason: NoneFound, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: Remote, status: "False", reason: NoneFound, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: Complete, status: "True", reason: NoneFound, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}
  - {type: Clean, status: "False", reason: Absent, message: Deployment default/web., lastTransitionTime: "2026-01-02T00:00:00Z"}
