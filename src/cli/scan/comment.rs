//! `scan` for a pull request and for a CI system's test report.

use std::io::{self, Write};

use super::{
    shown::{Shown, sections},
    table::{self, groups, title, type_of},
};
use crate::{
    api::{Finding, ObjectReference},
    cli::markdown::{code, sentence},
    model::{FindingType, FindingTypes, text::escaped},
    report::object_id,
};

pub fn markdown(out: &mut dyn Write, shown: &Shown) -> io::Result<()> {
    writeln!(out, "## Ownership\n")?;
    // The totals are the table's, as an indented block, in which nothing is markup.
    let mut totals = anstream::StripStream::new(Vec::new());
    table::summary(&mut totals, shown)?;
    for line in String::from_utf8_lossy(&totals.into_inner()).lines() {
        writeln!(out, "{}", format!("    {line}").trim_end())?;
    }
    for (subject, by_message) in groups(shown) {
        writeln!(out, "\n### {}", code(title(subject)))?;
        for findings in by_message {
            let Finding { type_, reason, message, .. } = findings[0];
            writeln!(out, "\n**{type_} {reason}.** {}\n", sentence(message))?;
            for finding in findings {
                let related: String =
                    finding.related.iter().map(|other| format!(", with {}", code(object_id(other)))).collect();
                let known = if shown.baseline.knows(subject, finding) { " (known)" } else { "" };
                writeln!(out, "- {}{related}{known}", code(object_id(&finding.object)))?;
            }
        }
    }
    if !shown.ignored.is_empty() {
        writeln!(out, "\n### Ignored\n")?;
    }
    for each in shown.ignored.iter() {
        writeln!(
            out,
            "- {}: {}, by {}",
            code(object_id(&each.finding.object)),
            each.finding.type_,
            code(&each.ignored_by)
        )?;
    }
    Ok(())
}

fn xml(text: &str) -> String {
    let text = escaped(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A name, and unless it passed, its element and message.
type TestCase = (String, Option<(&'static str, String)>);

/// A suite for each subject and a case for each finding. What `--fail-on` matches fails, or without that each problem.
pub fn junit(out: &mut dyn Write, shown: &Shown, fail_on: FindingTypes) -> io::Result<()> {
    let fails = |kind: FindingType| if fail_on == FindingTypes::NONE { kind.is_problem() } else { fail_on.has(kind) };
    let case = |subject: Option<&ObjectReference>, finding: &Finding| -> TestCase {
        let message = format!("{}: {}", finding.reason, finding.message);
        let result = match (shown.baseline.knows(subject, finding), fails(type_of(finding))) {
            (true, _) => ("skipped", format!("Known. {message}")),
            (false, true) => ("failure", message),
            (false, false) => ("skipped", message),
        };
        (format!("{} {}", finding.type_, object_id(&finding.object)), Some(result))
    };
    let statuses =
        shown.snapshot.reports.iter().filter_map(|report| report.status.as_ref()).map(|status| &status.conditions);
    let conditions = statuses.chain(shown.snapshot.cluster.status.as_ref().map(|status| &status.conditions));
    let suites = sections(&shown.snapshot).zip(conditions).map(|((subject, findings), conditions)| {
        let findings =
            findings.iter().filter(|finding| type_of(finding) != FindingType::Remote || fails(FindingType::Remote));
        let mut cases: Vec<_> = findings.map(|finding| case(subject, finding)).collect();
        let incomplete =
            conditions.iter().find(|condition| condition.type_ == "Complete" && condition.status != "True");
        cases.push((
            "Everything could be judged".into(),
            incomplete.map(|why| ("skipped", format!("{}: {}", why.reason, why.message))),
        ));
        (xml(&title(subject)), cases)
    });
    let suites: Vec<_> = suites.collect();
    let counts = |cases: &[&TestCase]| {
        let with = |element| {
            cases.iter().filter(|(_, result)| result.as_ref().is_some_and(|(own, _)| *own == element)).count()
        };
        format!(r#"tests="{}" failures="{}" errors="0" skipped="{}""#, cases.len(), with("failure"), with("skipped"))
    };
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<testsuites name="kube-ownership" {}>"#,
        counts(&Vec::from_iter(suites.iter().flat_map(|(_, cases)| cases)))
    )?;
    for (suite, cases) in &suites {
        writeln!(out, r#"  <testsuite name="{suite}" {}>"#, counts(&Vec::from_iter(cases)))?;
        for (name, result) in cases {
            let inner = result.as_ref().map(|(element, message)| format!(r#"<{element} message="{}"/>"#, xml(message)));
            writeln!(
                out,
                r#"    <testcase classname="{suite}" name="{}">{}</testcase>"#,
                xml(name),
                inner.unwrap_or_default()
            )?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
