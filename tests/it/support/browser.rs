//! A real Chromium, driven by the scripts in tests/page.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use super::{
    process::run,
    programs::{in_repository, on_path, program},
};

/// conda-forge has none, so where it is missing it comes from Debian.
fn chromium() -> PathBuf {
    let find = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path);
    find().unwrap_or_else(|| {
        let can_install = rustix::process::geteuid().is_root() && on_path("apt-get").is_some();
        assert!(can_install, "the page is tested in Chromium or Chrome, and neither is on PATH");
        run(Command::new("apt-get").arg("update"));
        run(Command::new("apt-get").args([
            "install",
            "--yes",
            "--no-install-recommends",
            "chromium",
            "fonts-liberation",
        ]));
        find().unwrap()
    })
}

fn install_packages() {
    let node = PathBuf::from(program("node").get_program());
    let path = format!("{}:{}", node.parent().unwrap().display(), env::var("PATH").unwrap());
    // It keeps the proxy settings, which `program` drops.
    let mut npm = Command::new(program("npm").get_program());
    run(npm.current_dir(in_repository("")).env("PATH", path).args(["install", "--no-save"]));
}

/// Runs a script of this repository on a page, and returns what it prints.
#[track_caller]
pub fn drive(script: &str, page: &Path) -> String {
    static CHROMIUM: LazyLock<PathBuf> = LazyLock::new(|| {
        install_packages();
        chromium()
    });
    let output =
        program("node").arg(in_repository(script)).env("PAGE", page).env("CHROMIUM", &*CHROMIUM).output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).into_owned());
    assert!(output.status.success(), "{out}{errors}");
    out
}
