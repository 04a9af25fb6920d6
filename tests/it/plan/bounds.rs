//! Proposals that would use up time or memory without end.

use super::{
    Scene,
    untrusted::{CHART, TEMPLATE, propose},
};

#[track_caller]
fn expect_stopped(template: &str, cause: &str) {
    let said = propose(&Scene::new(), &[CHART, (TEMPLATE, template)]);
    assert!(said.starts_with("shop NotRendered") && said.contains(cause), "{said}");
}

#[test]
fn a_renderer_that_never_ends_is_stopped() {
    // Helm spins until then, and inherits this thread's priority. Other tests have better use for the core.
    rustix::process::nice(19).unwrap();
    expect_stopped("{{ range 1000000000000 }}{{ end }}", "took over 20 seconds");
}

#[test]
fn a_renderer_that_grows_without_end_is_stopped() {
    expect_stopped(r#"{{ repeat 9000000000 "a" }}"#, "out of memory");
}

#[test]
fn a_renderer_that_prints_too_much_is_stopped() {
    // Helm's time grows with characters. With four bytes in each, it prints long before the time limit stops it.
    expect_stopped(r#"# {{ repeat 8500000 "😀" }}"#, "printed over 32 MiB");
}

#[test]
fn aliases_that_expand_without_end_are_refused() {
    let levels: String = (1..10)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")))
        .collect();
    let said = propose(&Scene::new(), &[("shop/more.yaml", &format!("a0: &a0 x\n{levels}"))]);
    assert!(said.starts_with("shop NotRendered") && said.contains("aliases"), "{said}");
}
