//! What a report remembers of a manager that is gone.

use k8s_openapi::jiff::Timestamp;

use crate::{
    index::Index,
    model::{Membership, Subject},
    verdict::headline::{Headline, LastKnown},
};

/// Completes the headline of a `Gone` manager from the one that its report has now, and from the manager's last state.
pub fn remember(index: &Index, subject: &Subject, shown: Option<&Headline>, gone: &mut Headline, now: Timestamp) {
    let departed = index.departed(subject);
    let before = shown.cloned().unwrap_or_default();
    let had_object =
        matches!(before.membership, Some(Membership::Recorded | Membership::Remote | Membership::ClaimsOnly))
            || before.membership == Some(Membership::Unreadable) && !before.is_unknown();
    gone.destination = before.destination.or_else(|| departed?.0.destination.clone());
    gone.project = before.project.or_else(|| departed?.0.project.clone());
    gone.last_known = before.last_known.or_else(|| {
        let origin = departed.map(|(_, origin)| origin.clone()).unwrap_or_default();
        (had_object || departed.is_some()).then(|| Box::new(LastKnown { origin, gone_since: now }))
    });
}
