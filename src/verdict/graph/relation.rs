//! The ways in which one object holds another.

use serde::Serialize;

use crate::model::ObjectId;

/// How one object holds another. Of several, the last says most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Relation {
    InNamespace,
    Instance,
    /// The volume of a claim.
    Bound,
    InferredDependent,
    Dependent,
    /// A dependent that its owner made from a template, and deletes when that no longer gives it.
    #[serde(rename = "Dependent")]
    Generated,
    /// It carries a release's annotations, whether or not they count as a claim.
    Annotated,
    Claimant,
    Member,
    RemoteMember,
    /// A member that another manager applies too.
    Contested,
}

/// A relation as a verb, from the holder's side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum EdgeType {
    Lists,
    /// The lower object's stamp names the upper one.
    Claims,
    Owns,
    Generates,
    Contains,
    Binds,
}

impl Relation {
    pub fn edge_type(self) -> EdgeType {
        match self {
            Self::InNamespace | Self::Instance => EdgeType::Contains,
            Self::Bound => EdgeType::Binds,
            Self::InferredDependent | Self::Dependent => EdgeType::Owns,
            Self::Generated => EdgeType::Generates,
            Self::Annotated | Self::Claimant => EdgeType::Claims,
            Self::Member | Self::RemoteMember | Self::Contested => EdgeType::Lists,
        }
    }
}

/// `from` holds `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: ObjectId,
    pub to: ObjectId,
    pub relation: Relation,
}
