//! Why a request failed. No variant holds a response's body, which could quote a Secret.

use std::{error::Error, time::Duration};

use http::StatusCode;

use crate::model::{Gap, text::printable};

pub(super) const NO_ANSWER: &str = "no answer";

/// A failed request to an API server.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error("no usable kubeconfig {0}")]
    NoKubeconfig(String),
    #[error("can't reach the API server ({0}); check that it is up and that the kubeconfig and context are right")]
    Unreachable(String),
    #[error(
        "the API server refused the credentials (401 Unauthorized); log in again, or check the kubeconfig and context"
    )]
    Unauthorized,
    #[error("the API server answered {code}")]
    Status { code: StatusCode, retry_after: Duration },
    #[error("the API server's answer {0}")]
    Malformed(&'static str),
    #[error("the API server's resourceVersion went back, as it does after a restore")]
    WentBack,
    #[error("too many open files; raise the limit on them, or exclude kinds")]
    OutOfFiles,
}

impl ReadError {
    pub fn status(code: StatusCode) -> Self {
        Self::Status { code, retry_after: Duration::ZERO }
    }

    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Status { code, .. } if *code == wanted)
    }

    pub fn gap(&self) -> Gap {
        if self.is(StatusCode::FORBIDDEN) { Gap::Forbidden } else { Gap::ReadError }
    }

    /// How long the server asked us to wait.
    pub fn retry_after(&self) -> Duration {
        if let Self::Status { retry_after, .. } = self { *retry_after } else { Duration::ZERO }
    }

    /// Whether the server is busy or in trouble, so that the same request may soon succeed.
    pub fn is_passing(&self) -> bool {
        let Self::Status { code, .. } = *self else { return false };
        code.is_server_error() || code == StatusCode::TOO_MANY_REQUESTS || code == StatusCode::GONE
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Unreachable(why) if why.ends_with(NO_ANSWER))
    }

    /// Whether it is the connection that failed, and not one request.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::NoKubeconfig(_) | Self::Unreachable(_) | Self::Unauthorized)
    }

    /// Describes a library's error by its innermost cause, which is the one that says what is wrong.
    pub(super) fn caused_by(error: &(dyn Error + 'static), describe: impl FnOnce(&str) -> Self) -> Self {
        const EMFILE: i32 = 24;
        let innermost = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        if innermost.downcast_ref::<std::io::Error>().is_some_and(|error| error.raw_os_error() == Some(EMFILE)) {
            return Self::OutOfFiles;
        }
        // Only the first line, because a parser goes on to quote its input.
        describe(&printable(innermost.to_string().lines().next().unwrap_or_default()))
    }
}
