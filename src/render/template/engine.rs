//! The two template languages.

use std::{
    collections::{BTreeMap, HashMap, hash_map::Entry},
    sync::{Arc, LazyLock},
};

use gotmpl::{FuncMap, MissingKey, Template, TemplateError, ValueFunc};
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Language, functions};
use crate::render::failure::{Failure, Rendered};

const MAX_ITERATIONS: u64 = 100_000;

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("it is valid"));

pub struct Engine {
    language: Language,
    functions: FuncMap,
    parsed: HashMap<String, Template>,
}

impl Engine {
    pub fn new(language: Language) -> Self {
        let wrap = |&(name, function): &(&str, functions::Function)| {
            let failed = format!("`{name}` can't take these arguments");
            let call: ValueFunc = Arc::new(move |arguments| {
                let result = function(&arguments.iter().map(to_json).collect::<Vec<_>>());
                result.map(|result| to_go(&result)).ok_or_else(|| TemplateError::Exec(failed.clone()))
            });
            (name.to_owned(), call)
        };
        Self { language, functions: functions::ALL.iter().map(wrap).collect(), parsed: HashMap::new() }
    }

    /// Keys are templates too.
    pub fn fill(&mut self, template: &Value, row: &Value) -> Rendered<Value> {
        match template {
            Value::String(text) => self.fill_text(text, row).map(Value::String),
            Value::Array(items) => items.iter().map(|item| self.fill(item, row)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| Ok((self.fill_text(key, row)?, self.fill(value, row)?))).collect()
            }
            other => Ok(other.clone()),
        }
    }

    fn fill_text(&mut self, text: &str, row: &Value) -> Rendered<String> {
        let Language::Go { fails_on_missing_key } = self.language else {
            // An unknown tag stays as it is.
            return Ok(TAG
                .replace_all(text, |tag: &Captures| row[tag[1].trim()].as_str().unwrap_or(&tag[0]).to_owned())
                .into());
        };
        if !text.contains("{{") {
            return Ok(text.into());
        }
        let template = match self.parsed.entry(text.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let missing_key = if fails_on_missing_key { MissingKey::Error } else { MissingKey::Invalid };
                let template = Template::new("").funcs(self.functions.clone()).missing_key(missing_key);
                new.insert(template.max_range_iters(MAX_ITERATIONS).parse(text).map_err(failure)?)
            }
        };
        template.execute_to_string(&to_go(row)).map_err(failure)
    }
}

/// Only a missing key is sure to fail in Go too.
fn failure(error: TemplateError) -> Failure {
    let cause = format!("its template: {error}");
    if matches!(error, TemplateError::MissingKey { .. }) { Failure::Fails(cause) } else { Failure::NotRendered(cause) }
}

fn to_go(value: &Value) -> gotmpl::Value {
    match value {
        Value::Null => gotmpl::Value::Nil,
        Value::Bool(holds) => gotmpl::Value::Bool(*holds),
        Value::Number(number) => {
            number.as_i64().map_or(gotmpl::Value::Float(number.as_f64().unwrap_or_default()), gotmpl::Value::Int)
        }
        Value::String(text) => gotmpl::Value::String(text.as_str().into()),
        Value::Array(items) => gotmpl::Value::List(items.iter().map(to_go).collect()),
        Value::Object(fields) => {
            let fields: BTreeMap<_, _> =
                fields.iter().map(|(key, value)| (key.as_str().into(), to_go(value))).collect();
            gotmpl::Value::Map(fields.into())
        }
    }
}

fn to_json(value: &gotmpl::Value) -> Value {
    match value {
        gotmpl::Value::Bool(holds) => (*holds).into(),
        gotmpl::Value::Int(number) => (*number).into(),
        gotmpl::Value::Uint(number) => (*number).into(),
        gotmpl::Value::Float(number) => (*number).into(),
        gotmpl::Value::String(text) => (**text).into(),
        gotmpl::Value::List(items) => items.iter().map(to_json).collect(),
        gotmpl::Value::Map(fields) => fields.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect(),
        _ => Value::Null,
    }
}
