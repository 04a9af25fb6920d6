//! What `plan` prints.

use rstest::rstest;

use super::{Scene, following, rules::with_data, settings};
use crate::support::{
    objects::config_map,
    process::{run, run_with_input},
    programs::program,
};

#[rstest]
fn a_dangerous_merge(#[values("table", "markdown", "json", "mermaid")] format: &str) {
    let (scene, members) = with_data();
    scene.put("shop", &members[1..]);
    scene.write("clusters/edge/all.yaml", "");
    insta::assert_snapshot!(format!("plan_{format}"), run(scene.command().args(["-o", format])));
}

#[rstest]
fn a_harmless_merge_is_one_line(#[values("table", "markdown")] format: &str) {
    let scene = Scene::new();
    scene.put("shop", &settings(&["a", "b", "c"]));
    let expected = "Merging into main changes 1 manager in the files' cluster. It deletes nothing.\n";
    assert_eq!(run(scene.command().args(["-o", format, "--fail-on=dangers,Uncertain,Orphaned"])), expected);
}

#[test]
fn a_comment_fits_and_names_stay_text() {
    let mut scene = Scene::empty();
    let odd = |number: usize| format!("{number}<img src=x>@team{}", "*".repeat(200));
    for number in 0..60 {
        let members: Vec<_> = (0..20).map(|member| config_map("shop", &odd(number * 100 + member))).collect();
        scene.put(&odd(number), &members);
        scene.synced(following(&odd(number)), &members);
    }
    scene.commit();
    for number in 0..60 {
        scene.write(
            &format!("{}/all.yaml", odd(number)),
            if number % 2 == 0 { "" } else { "apiVersion: kind: metadata: [" },
        );
    }
    let comment = run(scene.command().arg("-o=markdown"));
    assert!(comment.len() < 60_000 && comment.contains(" more\n"), "{}", comment.len());
    assert!(!run_with_input(program("cmark-gfm").arg("--unsafe"), &comment).contains("<img"));
}
