//! Checkouts as people and pipelines really have them.

use std::fs;

use rstest::rstest;
use serde_json::json;

use super::{Scene, URL, following, managers, settings};
use crate::{
    deletions::Answer,
    support::{git::git, objects::With, process::run, programs::isolated},
};

const B_GOES: [&str; 1] = ["ConfigMap/shop/b Deleted Pruned"];

/// On the branch `feature`, which drops `b`.
fn on_a_branch() -> Scene {
    let scene = Scene::new();
    scene.git(&["checkout", "-qb", "feature"]);
    scene.put("shop", &settings(&["a"]));
    scene.commit();
    scene
}

#[test]
fn uncommitted_changes_count_and_the_checkout_stays_as_it_was() {
    let scene = Scene::new();
    scene.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran");
    scene.put("shop", &settings(&["a"]));
    scene.write("shop/untracked.yaml", &settings(&["c"])[0].to_string());
    let everything = || {
        run(isolated("sh")
            .current_dir(scene.checkout())
            .args(["-c", "chmod +x .git/hooks/*; find . -type f -exec cksum {} +"]))
    };
    let before = everything();
    assert_eq!(managers(&scene.expect(&[], &B_GOES)), ["shop Changed: Objects in its source: 1 removed, 1 added."]);
    assert_eq!(everything(), before);
    scene.expect(&["--head", "HEAD"], &[]);
}

#[test]
fn a_branch_that_is_behind_deletes_nothing_by_that() {
    let mut scene = on_a_branch();
    scene.git(&["checkout", "-q", "main"]);
    scene.write("shop/newer.yaml", &settings(&["c"])[0].to_string());
    scene.commit();
    scene.synced(following("shop"), &settings(&["a", "b", "c"]));
    scene.expect(&["--head", "feature"], &B_GOES);
    scene.git(&["checkout", "-q", "feature"]);
    scene.expect(&[], &B_GOES);
}

#[test]
fn a_conflict_names_its_file() {
    let scene = on_a_branch();
    scene.git(&["checkout", "-q", "main"]);
    scene.put("shop", &settings(&["a", "z"]));
    scene.commit();
    assert!(scene.refusal(&["--head", "feature"]).contains("conflicts in shop/all.yaml; merge or rebase first"));
}

#[rstest]
fn a_detached_head_and_a_subfolder_give_the_same(#[values(".", "shop")] folder: &str) {
    let scene = on_a_branch();
    scene.git(&["checkout", "-q", "--detach"]);
    scene.expect(&[folder], &B_GOES);
    let base = scene.git(&["rev-parse", "main"]);
    scene.expect(&[folder, "--base", base.trim()], &B_GOES);
}

#[test]
fn a_shallow_clone_says_what_to_fetch_and_then_works() {
    let scene = on_a_branch();
    let clone = scene.folder.path().join("clone");
    let source = format!("file://{}", scene.checkout().display());
    git(scene.folder.path(), &["clone", "-q", "--depth=1", &source, "clone"]);
    let arguments = [clone.to_str().unwrap(), "--base=main", "--repo", URL];
    assert!(scene.refusal(&arguments).contains("has no `main`; fetch the whole history"));
    git(&clone, &["fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main"]);
    assert!(scene.refusal(&arguments).contains("git fetch --unshallow"));
    git(&clone, &["fetch", "-q", "--unshallow"]);
    scene.expect(&arguments, &B_GOES);
}

#[test]
fn the_remotes_default_branch_is_the_base_and_the_one_that_head_means() {
    let mut scene = Scene::empty();
    scene.deploy(
        following("shop").with(json!({"spec": {"source": {"targetRevision": "HEAD"}}})),
        &settings(&["a", "b"]),
    );
    scene.git(&["update-ref", "refs/remotes/origin/trunk", "HEAD"]);
    scene.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"]);
    scene.put("shop", &settings(&["a"]));
    assert_eq!(scene.expect(&[], &B_GOES).0["base"], "trunk");
    let said = scene.refusal(&["--base=main"]);
    assert!(
        said.contains("no manager in this cluster follows the branch `main`") && said.contains("they follow HEAD.")
    );
}

#[test]
fn the_wrong_repository_is_refused_with_those_that_were_seen_and_no_password() {
    let mut scene = Scene::empty();
    let elsewhere = json!({"spec": {"source": {"repoURL": "https://me:hunter2@git.example.com/team/other.git"}}});
    scene.deploy(following("shop").with(elsewhere), &settings(&["a", "b"]));
    scene.put("shop", &settings(&["a"]));
    let said = scene.refusal(&[]);
    assert!(said.contains("they name git.example.com/team/other.") && !said.contains("hunter2"), "{said}");
    scene.expect(&["--repo=git@git.example.com:team/other.git"], &B_GOES);
}

#[test]
fn a_folder_that_is_no_checkout_says_so() {
    let scene = Scene::new();
    fs::remove_dir_all(scene.checkout().join(".git")).unwrap();
    assert!(scene.refusal(&[]).contains("is in no Git checkout"));
}

#[rstest]
#[case::windows(|text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes())]
#[case::utf_16(|text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect())]
#[case::comments(|text: &str| format!("# head\n{text}---\n# nothing\n---\n").into_bytes())]
fn a_manifest_as_people_save_it_gives_the_same(#[case] saved: fn(&str) -> Vec<u8>) {
    let scene = Scene::new();
    scene.put("shop", &settings(&["a"]));
    let path = scene.checkout().join("shop/all.yaml");
    fs::write(&path, saved(&fs::read_to_string(&path).unwrap())).unwrap();
    scene.expect(&[], &B_GOES);
}

#[test]
fn the_only_branch_with_a_usual_name_is_taken_for_the_default() {
    let scene = Scene::new();
    scene.git(&["remote", "set-head", "origin", "--delete"]);
    scene.put("shop", &settings(&["a"]));
    scene.expect(&[], &["ConfigMap/shop/b Deleted Pruned"]);
}

#[test]
fn a_default_branch_that_is_not_recorded_is_the_pipelines_or_is_asked_for() {
    let mut scene = Scene::empty();
    scene.git(&["remote", "set-head", "origin", "--delete"]);
    scene.git(&["switch", "--create", "master"]);
    scene.deploy(
        following("shop").with(json!({"spec": {"source": {"targetRevision": "HEAD"}}})),
        &settings(&["a", "b"]),
    );
    scene.put("shop", &settings(&["a"]));
    let event = scene.folder.path().join("event.json");
    std::fs::write(&event, r#"{"repository": {"default_branch": "master"}}"#).unwrap();

    assert!(scene.refusal(&[]).contains("may be main or master; pass --base"));
    let expected = scene.plan(&["--base", "master"]).lines();
    assert_eq!(expected.len(), 1);
    assert_eq!(Answer::of(scene.command().env("CI_DEFAULT_BRANCH", "master")).lines(), expected);
    assert_eq!(Answer::of(scene.command().env("GITHUB_EVENT_PATH", event)).lines(), expected);
}
