//! Runs Git in a checkout without changing it: new objects and the index go to a scratch folder.

use std::{
    collections::HashMap,
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, bail};

use super::private_folder::PrivateFolder;

/// Kustomization files are small, and a base's is read for each of its overlays.
const MAX_REMEMBERED_SIZE: usize = 4 << 10;
const MAX_REMEMBERED: usize = 4096;

pub struct Git {
    pub root: PathBuf,
    /// The folder that it was opened in, from there.
    pub prefix: String,
    /// `None` for a bare repository of our own.
    scratch: Option<Scratch>,
}

struct Scratch {
    folder: PrivateFolder,
    checkouts_objects: PathBuf,
}

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // A proposal may hold the hooks, if the checkout is set up to use them.
    git.arg("-C").arg(folder).args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    git.args(["-c", "core.splitIndex=false", "-c", "user.name=plan", "-c", "user.email=plan@example.invalid"]);
    git.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    git
}

fn text_of(output: io::Result<Output>) -> anyhow::Result<String> {
    let output = output.context("can't run git; install it")?;
    if !output.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

impl Git {
    /// `folder` may be anywhere in the checkout.
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let mut question = command(folder);
        question.args(["rev-parse", "--show-prefix", "--path-format=absolute", "--show-toplevel"]);
        question.args(["--git-path", "index", "--git-path", "objects"]);
        let answer =
            text_of(question.output()).with_context(|| format!("{} is in no Git checkout", folder.display()))?;
        let [prefix, root, index, objects] = answer.split('\n').collect::<Vec<_>>()[..] else {
            bail!("can't find the checkout's folders, which takes Git 2.38 or later and a path with no line break");
        };
        let folder = PrivateFolder::empty()?;
        fs::create_dir(folder.path().join("objects"))?;
        // A copy of the index spares hashing every file. Git tells by its time which files may have changed since.
        if let Ok(mut index) = fs::File::open(index) {
            let mut copy = fs::File::create(folder.path().join("index"))?;
            io::copy(&mut index, &mut copy)?;
            copy.set_modified(index.metadata()?.modified()?)?;
        }
        let scratch = Scratch { folder, checkouts_objects: objects.into() };
        Ok(Self { root: root.into(), prefix: prefix.into(), scratch: Some(scratch) })
    }

    pub fn bare(folder: &Path) -> Self {
        Self { root: folder.into(), prefix: String::new(), scratch: None }
    }

    pub fn command(&self) -> Command {
        let mut git = command(&self.root);
        match &self.scratch {
            Some(Scratch { folder, checkouts_objects }) => {
                git.env("GIT_INDEX_FILE", folder.path().join("index"));
                git.env("GIT_OBJECT_DIRECTORY", folder.path().join("objects"));
                git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", checkouts_objects);
            }
            // In a hook, these name the user's repository.
            None => _ = git.env("GIT_DIR", ".").env_remove("GIT_WORK_TREE").env_remove("GIT_OBJECT_DIRECTORY"),
        }
        git
    }

    pub fn output(&self, arguments: &[&str]) -> io::Result<Output> {
        self.command().args(arguments).output()
    }

    pub fn run(&self, arguments: &[&str]) -> anyhow::Result<String> {
        text_of(self.output(arguments))
    }

    /// `None` if the checkout has no such commit.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    pub fn blobs(&self) -> io::Result<Blobs> {
        let mut command = self.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take().map(BufReader::new));
        Ok(Blobs { pipes: Mutex::new(pipes.ok_or(io::ErrorKind::BrokenPipe)?), remembered: Mutex::default(), process })
    }
}

/// Reads files' contents by their IDs, through one process.
pub struct Blobs {
    pipes: Mutex<(ChildStdin, BufReader<ChildStdout>)>,
    remembered: Mutex<HashMap<String, Vec<u8>>>,
    process: Child,
}

impl Blobs {
    /// `None` if it is larger than `limit`.
    pub fn read(&self, id: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let remembered = || self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = remembered().get(id) {
            return Ok(Some(content.clone()));
        }
        let content = self.ask_git(id, limit)?;
        if let Some(content) = &content
            && content.len() <= MAX_REMEMBERED_SIZE
            && remembered().len() < MAX_REMEMBERED
        {
            remembered().insert(id.into(), content.clone());
        }
        Ok(content)
    }

    fn ask_git(&self, id: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let (requests, answers) = &mut *self.pipes.lock().unwrap_or_else(PoisonError::into_inner);
        requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size =
            size.ok_or_else(|| io::Error::other("the checkout lacks a file's content; clone it without --filter"))?;
        let mut with_line_end = answers.take(size + 1);
        let mut content = Vec::new();
        if size > limit {
            return io::copy(&mut with_line_end, &mut io::sink()).map(|_| None);
        }
        with_line_end.read_to_end(&mut content)?;
        content.pop();
        Ok(Some(content))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }
}
