//! Proposals that would use up time or memory without end.

use rstest::rstest;

use super::{
    Scene,
    untrusted::{CHART, TEMPLATE, propose},
};

#[rstest]
#[case::endless_template("{{ range 1000000000000 }}{{ end }}", "took over 20 seconds")]
#[case::endless_growth("{{ repeat 9000000000 \"a\" }}", "out of memory")]
#[case::huge_output("a: {{ repeat 40000000 \"a\" }}", "printed over 32 MiB")]
fn a_renderer_is_stopped_at_its_limit(#[case] template: &str, #[case] cause: &str) {
    let said = propose(&Scene::new(), &[CHART, (TEMPLATE, template)]);
    assert!(said.starts_with("shop NotRendered") && said.contains(cause), "{said}");
}

#[test]
fn aliases_that_expand_without_end_are_refused() {
    let levels: String = (1..10)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")))
        .collect();
    let said = propose(&Scene::new(), &[("shop/more.yaml", &format!("a0: &a0 x\n{levels}"))]);
    assert!(said.starts_with("shop NotRendered") && said.contains("aliases"), "{said}");
}
