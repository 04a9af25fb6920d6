//! Label selectors as `kubectl -l` takes them. kube evaluates them but has no parser.

use std::collections::{BTreeMap, BTreeSet};

use kube::core::{Expression, SelectorExt};

use super::Stamps;

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Selector {
    selector: kube::core::Selector,
    keys: BTreeSet<String>,
}

impl Selector {
    pub fn reads(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    pub fn matches(&self, stamps: &Stamps) -> bool {
        let labels: BTreeMap<_, _> =
            stamps.labels.iter().map(|pair| (pair.key.to_string(), pair.value.to_string())).collect();
        self.matches_labels(&labels)
    }

    pub fn matches_labels(&self, labels: &BTreeMap<String, String>) -> bool {
        self.selector.matches(labels)
    }
}

impl TryFrom<String> for Selector {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = c == '(' || in_set && c != ')';
            c == ',' && !in_set
        });
        let parsed = terms.map(|term| requirement(term.trim()).ok_or("it is not a label selector, such as team=shop"));
        let (keys, expressions): (_, Vec<_>) = parsed.collect::<Result<_, _>>()?;
        Ok(Self { selector: expressions.into_iter().collect(), keys })
    }
}

fn requirement(term: &str) -> Option<(String, Expression)> {
    let word = |text: &str| {
        let text = text.trim();
        text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)).then(|| text.to_owned())
    };
    let key = |text: &str| word(text).filter(|key| !key.is_empty());
    let expression = if let Some((head, values)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
        let values = values.split(',').map(word).collect::<Option<_>>()?;
        match head.trim().split_once(' ').map(|(name, operator)| (name, operator.trim()))? {
            (name, "in") => Expression::In(key(name)?, values),
            (name, "notin") => Expression::NotIn(key(name)?, values),
            _ => return None,
        }
    } else if let Some((name, value)) = term.split_once("!=") {
        Expression::NotEqual(key(name)?, word(value)?)
    } else if let Some((name, value)) = term.split_once("==").or(term.split_once('=')) {
        Expression::Equal(key(name)?, word(value)?)
    } else if let Some(name) = term.strip_prefix('!') {
        Expression::DoesNotExist(key(name)?)
    } else {
        Expression::Exists(key(term)?)
    };
    let (Expression::In(key, _)
    | Expression::NotIn(key, _)
    | Expression::Equal(key, _)
    | Expression::NotEqual(key, _)
    | Expression::Exists(key)
    | Expression::DoesNotExist(key)) = &expression;
    Some((key.clone(), expression))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case("team=x", Some(true))]
    #[case("team==y", Some(false))]
    #[case("team in (y, x),!tier", Some(true))]
    #[case("team notin (x)", Some(false))]
    #[case("team, tier!=web", Some(true))]
    #[case("team: x", None)]
    #[case("team=x,", None)]
    fn parses_and_matches(#[case] text: &str, #[case] expected: Option<bool>) {
        let stamps = Stamps {
            labels: [crate::model::Pair { key: "team".into(), value: "x".into(), authors: 0 }].into(),
            ..Stamps::default()
        };
        assert_eq!(Selector::try_from(text.to_owned()).ok().map(|s| s.matches(&stamps)), expected);
    }
}
