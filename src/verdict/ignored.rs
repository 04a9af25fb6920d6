//! Which findings the user has silenced, and by what.

use crate::{
    index::Index,
    model::{Finding, FindingTypes, IgnoreRule, ObjectId, Reason, text::printable},
    tools::short_name,
};

/// What can silence a finding.
enum IgnoreSource<'a> {
    /// With its number in the settings.
    Rule(usize, &'a IgnoreRule),
    Annotation(ObjectId),
}

/// All that match a finding, each with the types that it silences.
fn silencers<'a>(index: &'a Index, finding: &Finding) -> Vec<(IgnoreSource<'a>, FindingTypes)> {
    // A remote entry is not the local object of the same name.
    let here = (finding.reason != Reason::RemoteDestination).then_some(&finding.object);
    let stamps = |id: &ObjectId| index.facts(id).map(|facts| &*facts.stamps);
    let matches = |(_, rule): &(usize, &IgnoreRule)| {
        rule.matches(
            &finding.object,
            here.and_then(stamps),
            &finding.subject,
            short_name(finding.subject.kind()),
            index.today(),
        )
    };
    let rules = (1..).zip(&index.settings.ignore).filter(matches);
    let mut found: Vec<_> = rules.map(|(number, rule)| (IgnoreSource::Rule(number, rule), rule.types())).collect();
    if index.settings.honor_ignore_annotation {
        let namespace = here.and_then(ObjectId::namespace_id);
        let mut carriers: Vec<_> = here.into_iter().chain(&namespace).chain([&finding.subject]).collect();
        // A manager's annotation also covers what its namespace's report says of its members.
        if !index.interests.is_manager(finding.subject.kind()) {
            carriers.extend(index.listers(&finding.object).map(|(manager, _)| manager));
        }
        let annotated = carriers
            .into_iter()
            .filter_map(|id| Some((id, stamps(id)?.ignored())))
            .filter(|(_, types)| *types != FindingTypes::NONE);
        found.extend(annotated.map(|(id, types)| (IgnoreSource::Annotation(id.clone()), types)));
    }
    found
}

/// Ignoring a type also ignores the undetermined findings that could only turn out to be of that type.
pub fn is_ignored(index: &Index, finding: &Finding) -> bool {
    let ignored = silencers(index, finding).into_iter().fold(FindingTypes::NONE, |all, (_, types)| all | types);
    let suspected = finding.suspected;
    ignored.has(finding.finding_type()) || suspected != FindingTypes::NONE && suspected & ignored == suspected
}

/// What silences an ignored finding, in words.
pub fn ignored_by(index: &Index, finding: &Finding) -> String {
    let bears = |(_, types): &(_, FindingTypes)| {
        *types & (finding.suspected | finding.finding_type().into()) != FindingTypes::NONE
    };
    let mut words: Vec<_> = silencers(index, finding)
        .into_iter()
        .filter(bears)
        .map(|(silencer, _)| match silencer {
            IgnoreSource::Annotation(id) => format!("the annotation on {id}"),
            IgnoreSource::Rule(number, rule) => {
                let note = rule.note.as_ref().map(|note| format!(" ({})", printable(note)));
                let end = rule.expires.map(|last| format!(" through {}", last.0));
                format!("ignore rule {number}{}{}", note.unwrap_or_default(), end.unwrap_or_default())
            }
        })
        .collect();
    words.dedup();
    words.join(" and ")
}
