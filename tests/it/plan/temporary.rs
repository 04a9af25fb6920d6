//! What `plan` puts on disk. Kustomize is a script that waits, since the real one ends too soon to be caught.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use rustix::process::Signal;

use super::Scene;
use crate::support::{process::Process, programs::path_with_programs, until};

#[rstest::rstest]
fn its_folders_are_private_and_go_on_a_signal(#[values(Signal::INT, Signal::TERM, Signal::HUP)] signal: Signal) {
    let scene = Scene::new();
    scene.write("shop/kustomization.yaml", "resources: [all.yaml]");
    let [programs, temporary] = ["programs", "temporary"].map(|name| scene.folder.path().join(name));
    for folder in [&programs, &temporary] {
        fs::create_dir(folder).unwrap();
    }
    let script = programs.join("kustomize");
    let has_started = programs.join("started");
    let waiting = format!("#!/bin/sh\ntouch '{}'\nwhile kill -0 $PPID; do sleep 0.1; done\n", has_started.display());
    fs::write(&script, waiting).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let path =
        std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&path_with_programs()))).unwrap();
    let folders = || fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();

    let log = scene.folder.path().join("plan.log");
    let mut plan = Process::start(scene.command().env("PATH", path).env("TMPDIR", &temporary), &log);
    until("the renderer", || has_started.exists());
    let modes: Vec<_> =
        folders().iter().map(|folder| folder.metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o700; 2], "Git's folder and the renderer's");

    plan.signal(signal);
    assert_eq!(plan.exit_status().code(), Some(128 + signal.as_raw()));
    assert_eq!(folders(), Vec::<PathBuf>::new());
}
