//! What identifies an object: cluster, group, kind, namespace and name, and its UID.

use std::{cmp::Ordering, fmt, hash, num::NonZeroU64};

use internment::ArcIntern;
use triomphe::ThinArc;
use uuid::Uuid;

use super::{Kind, LOCAL, Name, kinds, text::printable};

/// One kind in one cluster: the unit that is listed and watched.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClusterKind {
    pub cluster: Name,
    pub kind: Kind,
}

impl ClusterKind {
    pub fn new(cluster: &Name, kind: &Kind) -> Self {
        Self { cluster: cluster.clone(), kind: kind.clone() }
    }

    pub fn local(kind: &Kind) -> Self {
        Self::new(&LOCAL, kind)
    }

    pub fn id(&self, namespace: &str, name: &str) -> ObjectId {
        let place = ArcIntern::new(KindInNamespace { at: self.clone(), namespace: namespace.into() });
        ObjectId(ThinArc::from_header_and_slice(place, name.as_bytes()))
    }
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct KindInNamespace {
    at: ClusterKind,
    namespace: Name,
}

/// What one report is about: a manager, a namespace, or the cluster.
pub type Subject = ObjectId;

/// An object's cluster, kind, namespace and name. One pointer wide, so that the index's links to an object cost eight bytes each.
#[derive(Clone)]
pub struct ObjectId(ThinArc<ArcIntern<KindInNamespace>, u8>);

impl ObjectId {
    /// The subject of the cluster report.
    pub fn cluster_report() -> Self {
        ClusterKind::local(&kinds::CLUSTER_REPORT).id("", "cluster")
    }

    fn place(&self) -> &ArcIntern<KindInNamespace> {
        &self.0.header.header
    }

    pub fn at(&self) -> &ClusterKind {
        &self.place().at
    }

    pub fn cluster(&self) -> &Name {
        &self.at().cluster
    }

    pub fn kind(&self) -> &Kind {
        &self.at().kind
    }

    /// Empty for a cluster-scoped object.
    pub fn namespace(&self) -> &Name {
        &self.place().namespace
    }

    pub fn name(&self) -> &str {
        str::from_utf8(&self.0.slice).unwrap_or_default()
    }

    pub fn is_local(&self) -> bool {
        self.cluster().is_empty()
    }

    /// An object of another kind in the same cluster and namespace.
    pub fn beside(&self, kind: &Kind, name: &str) -> Self {
        ClusterKind::new(self.cluster(), kind).id(self.namespace(), name)
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        self.at().id(namespace, self.name())
    }

    /// The Namespace object that holds this one.
    pub fn namespace_id(&self) -> Option<Self> {
        (!self.namespace().is_empty())
            .then(|| ClusterKind::new(self.cluster(), &kinds::NAMESPACE).id("", self.namespace()))
    }
}

impl PartialEq for ObjectId {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr() == other.0.ptr() || self.place() == other.place() && self.0.slice == other.0.slice
    }
}

impl Eq for ObjectId {}

impl hash::Hash for ObjectId {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        (self.place(), &self.0.slice).hash(state);
    }
}

impl Ord for ObjectId {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.place() == other.place() { self.0.slice.cmp(&other.0.slice) } else { self.place().cmp(other.place()) }
    }
}

impl PartialOrd for ObjectId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// `Kind namespace/name`, safe for a terminal, a log or a message.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ", printable(self.kind().name()))?;
        if !self.namespace().is_empty() {
            write!(f, "{}/", printable(self.namespace()))?;
        }
        f.write_str(&printable(self.name()))?;
        if !self.is_local() {
            write!(f, " (cluster {})", printable(self.cluster()))?;
        }
        Ok(())
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A server's UIDs are UUIDs and take no allocation; a file's can be any text, or absent.
/// It holds its own absence because an `Option` around it would be half as large again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Uid {
    Uuid(NonZeroU64, u64),
    Text(Option<Name>),
}

impl Default for Uid {
    fn default() -> Self {
        Self::Text(None)
    }
}

impl Uid {
    /// Absent if the text is empty, or too long to be one.
    pub fn parse(text: &str) -> Self {
        let canonical = text.len() == 36 && !text.bytes().any(|b| b.is_ascii_uppercase());
        match Uuid::try_parse(text).map(|uuid| uuid.as_u64_pair()) {
            Ok((high, low)) if canonical && let Some(high) = NonZeroU64::new(high) => Self::Uuid(high, low),
            _ => Self::Text((1..=512).contains(&text.len()).then(|| text.into())),
        }
    }

    pub fn known(&self) -> Option<&Self> {
        (!matches!(self, Self::Text(None))).then_some(self)
    }

    /// An absent UID is no proof of another object.
    pub fn may_be(&self, other: &Self) -> bool {
        self.known().zip(other.known()).is_none_or(|(own, other)| own == other)
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Uuid(high, low) => Uuid::from_u64_pair(high.get(), *low).fmt(f),
            Self::Text(text) => f.write_str(text.as_deref().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Uid;

    #[rstest::rstest]
    fn a_uid_is_shown_as_it_was_read(
        #[values(
            "3e069ef0-9921-45f3-817e-a896da8c68df",
            "3E069EF0-9921-45F3-817E-A896DA8C68DF",
            "00000000-0000-0000-0000-000000000001",
            "u1",
            ""
        )]
        text: &str,
    ) {
        assert_eq!(Uid::parse(text).to_string(), text);
    }
}
