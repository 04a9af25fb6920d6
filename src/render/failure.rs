//! Why there is no rendering. It is never taken for an empty one.

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Failure {
    /// The manager would fail too, and so prune nothing.
    Fails(String),
    /// What the manager would make of it isn't known.
    NotRendered(String),
}

pub type Rendered<T> = Result<T, Failure>;

impl Failure {
    pub fn fails(cause: impl ToString) -> Self {
        Self::Fails(cause.to_string())
    }

    pub fn not_rendered(cause: impl ToString) -> Self {
        Self::NotRendered(cause.to_string())
    }

    /// The same kind of failure, with its cause reworded.
    pub fn edited(self, edit: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Fails(cause) => Self::Fails(edit(cause)),
            Self::NotRendered(cause) => Self::NotRendered(edit(cause)),
        }
    }

    pub fn cause(&self) -> &str {
        let (Self::Fails(cause) | Self::NotRendered(cause)) = self;
        cause
    }
}

/// A fault of this machine says nothing of the source.
impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::not_rendered(error)
    }
}

/// Like collecting into a `Result`, but it goes on after a failure, so that all the inputs are noted.
pub fn try_all<T>(results: impl Iterator<Item = Rendered<T>>) -> Rendered<Vec<T>> {
    let all: Vec<_> = results.collect();
    all.into_iter().collect()
}
