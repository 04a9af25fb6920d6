//! A Lease that can't be renewed. The library reads the wall clock, so these can't run on a paused one.

use super::{ORPHAN, Scene};
use crate::support::{
    controller::Controller,
    proxy::{Fault, Request},
    until,
};

fn is_lease_write(request: &Request) -> bool {
    request.method == "PATCH" && request.path.contains("/leases/")
}

fn terms(controller: &Controller) -> usize {
    controller.process.log().matches(r#""message":"leading""#).count()
}

#[test]
fn a_failed_renewal_is_retried_and_a_lease_that_cant_be_written_is_given_up_once() {
    let scene = Scene::set();
    let controller = scene.watch(&["--leader-elect"]);
    let refused = || scene.proxy.requests(|request| is_lease_write(request) && request.status.is_none()).len();
    // The proxy asks more than once about a request, so every second one is told by its time.
    let seen = std::sync::Mutex::new(std::collections::BTreeSet::new());
    scene.proxy.set(move |request| {
        let mut seen = seen.lock().unwrap();
        seen.extend(is_lease_write(request).then_some(request.at));
        if is_lease_write(request) && seen.range(..request.at).count() % 2 == 0 {
            Fault::Status(500)
        } else {
            Fault::None
        }
    });
    until("two failed renewals", || controller.metric(&["errors_total", "lease"]) >= 2.0);
    assert_eq!((terms(&controller), controller.metric(&["leader"])), (1, 1.0));

    scene.proxy.set(|request| if is_lease_write(request) { Fault::Status(403) } else { Fault::None });
    until("the term to end", || controller.metric(&["leader"]) == 0.0);
    let before = refused();
    until("another attempt", || refused() > before);
    assert!(refused() < 20 && terms(&controller) == 1, "{} attempts", refused());

    scene.proxy.heal();
    until("a second term", || terms(&controller) == 2);
    scene.history.assert(&[ORPHAN], 6);
}
