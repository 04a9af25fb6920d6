//! What wasn't read, in the shape of the commands' JSON.

use serde::Serialize;

use crate::{
    api::Gap,
    model::{AnswerGap, Unread},
};

/// A gap of a prediction, in the shape of its JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PredictionGap {
    #[serde(flatten)]
    pub gap: Gap,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_hide_a_danger: bool,
}

impl From<AnswerGap> for PredictionGap {
    fn from(AnswerGap { unread, may_hide_a_danger }: AnswerGap) -> Self {
        Self { gap: gap_of(unread), may_hide_a_danger }
    }
}

pub fn gap_of(Unread { at, namespace, name, except, reason }: Unread) -> Gap {
    Gap {
        group: at.kind.group().into(),
        kind: at.kind.name().into(),
        namespace: namespace.to_string(),
        except_namespace: except.unwrap_or_default().to_string(),
        name: name.to_string(),
        cluster: at.cluster.to_string(),
        reason: reason.as_str().into(),
    }
}
