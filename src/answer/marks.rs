//! The annotations that would allow a deletion's dangers.

use serde::Serialize;

use crate::{
    api::ObjectReference,
    index::Index,
    model::{ALLOW_DELETION_ANNOTATION, ObjectId, text::printable},
    report,
};

pub const HEADING: &str = "If this is meant, mark these first";

/// One annotation to add.
#[derive(Serialize)]
pub struct Mark {
    #[serde(skip)]
    pub id: ObjectId,
    object: ObjectReference,
    annotation: &'static str,
    value: String,
    /// The file of the base that holds the object's manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl Mark {
    pub fn on(index: &Index, id: ObjectId) -> Self {
        let object = report::live_reference(index, &id);
        Self { object, annotation: ALLOW_DELETION_ANNOTATION, value: id.name().into(), file: None, id }
    }

    /// `quote` sets off what came from a cluster or a repository.
    pub fn in_words(&self, quote: impl Fn(String) -> String) -> String {
        let annotation = format!("{}: \"{}\"", self.annotation, printable(&self.value));
        let place = self.file.as_ref().map(|file| format!(", in {}", quote(printable(file).into())));
        format!("{} with {}{}", quote(self.id.to_string()), quote(annotation), place.unwrap_or_default())
    }
}
