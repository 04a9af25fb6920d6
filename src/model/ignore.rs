//! The `ignore` rules, and the patterns by which users name managers.

use k8s_openapi::jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::Deserialize;

use super::{
    FindingType, FindingTypes, ObjectId, Pattern, Stamps,
    pattern::{ManagerPattern, allows, given},
    selector::Selector,
};

/// Silences the findings that all its fields match.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct IgnoreRule {
    #[serde(default, deserialize_with = "given")]
    types: Option<Vec<FindingType>>,
    #[serde(default, deserialize_with = "given")]
    group: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    kind: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    namespace: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    name: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    pub(super) selector: Option<Selector>,
    #[serde(default, deserialize_with = "given")]
    manager: Option<ManagerRule>,
    #[serde(default, deserialize_with = "given")]
    field_manager: Option<Pattern>,
    pub note: Option<String>,
    #[serde(default, deserialize_with = "given")]
    pub expires: Option<LastDay>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "manager takes NAME, KIND/NAME or KIND/NAMESPACE/NAME, or a map of kind, namespace and name"
)]
enum ManagerRule {
    Path(ManagerFilter),
    Fields(Box<ManagerPattern>),
}

/// The last day, in UTC, on which a rule applies.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct LastDay(pub Date);

impl TryFrom<String> for LastDay {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "expires takes a date such as 2027-01-31")
    }
}

impl IgnoreRule {
    pub fn types(&self) -> FindingTypes {
        let named = self.types.as_deref().unwrap_or_default();
        if named.is_empty() { FindingTypes::ALL } else { named.iter().copied().collect() }
    }

    pub(super) fn end(&self) -> Option<Timestamp> {
        Some(self.expires?.0.tomorrow().ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp())
    }

    /// A selector or a field manager matches only a live object. `short_name` is that of the subject's kind.
    pub fn matches(
        &self,
        id: &ObjectId,
        stamps: Option<&Stamps>,
        subject: &ObjectId,
        short_name: &str,
        today: Option<Date>,
    ) -> bool {
        let maker = stamps.and_then(|stamps| stamps.field_managers.first());
        allows(&self.group, id.kind().group())
            && allows(&self.kind, id.kind().name())
            && allows(&self.namespace, id.namespace())
            && allows(&self.name, id.name())
            && self.selector.as_ref().is_none_or(|selector| stamps.is_some_and(|stamps| selector.matches(stamps)))
            && self.field_manager.as_ref().is_none_or(|pattern| maker.is_some_and(|maker| pattern.matches(&maker.name)))
            && self.expires.zip(today).is_none_or(|(last, today)| today <= last.0)
            && self.manager.as_ref().is_none_or(|manager| match manager {
                ManagerRule::Path(filter) => filter.matches(subject, short_name),
                ManagerRule::Fields(pattern) => pattern.matches(subject),
            })
    }
}

/// `NAME`, `KIND/NAME` or `KIND/NAMESPACE/NAME`, with globs and in any case.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ManagerFilter {
    pub given: String,
    /// The name first.
    parts: Vec<Pattern>,
}

impl TryFrom<String> for ManagerFilter {
    type Error = &'static str;
    fn try_from(given: String) -> Result<Self, Self::Error> {
        let parts =
            given.rsplitn(3, '/').map(|part| Pattern::try_from(part.to_lowercase())).collect::<Result<_, _>>()?;
        Ok(Self { given, parts })
    }
}

impl std::str::FromStr for ManagerFilter {
    type Err = &'static str;
    fn from_str(given: &str) -> Result<Self, Self::Err> {
        given.to_owned().try_into()
    }
}

impl ManagerFilter {
    pub fn matches(&self, subject: &ObjectId, short_name: &str) -> bool {
        let kind = subject.kind().name().to_lowercase();
        let is_kind = |pattern: &Pattern| {
            [&kind, &format!("{kind}s"), short_name].iter().any(|name| !name.is_empty() && pattern.matches(name))
        };
        let fits = match &self.parts[1..] {
            [] => kind != "namespace" && *subject != ObjectId::cluster_report(),
            [kind_or_namespace] => is_kind(kind_or_namespace) || kind_or_namespace.matches(subject.namespace()),
            // Where a deleted manager lived may be known to its report alone.
            [namespace, kind, ..] => {
                is_kind(kind) && (subject.namespace().is_empty() || namespace.matches(subject.namespace()))
            }
        };
        fits && self.parts[0].matches(&subject.name().to_lowercase())
    }
}
