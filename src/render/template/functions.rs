//! The functions of Sprig and Argo CD that templates usually call. Any other leaves a template unrendered.

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::render::{manifests, paths};

/// `None` if it can't take the arguments. A pipeline's value is the last.
pub type Function = fn(&[Value]) -> Option<Value>;

pub const ALL: &[(&str, Function)] = &[
    ("normalize", |all| with_texts(all, |[text]| normalize(text))),
    ("slugify", slugify),
    ("lower", |all| with_texts(all, |[text]| text.to_lowercase())),
    ("upper", |all| with_texts(all, |[text]| text.to_uppercase())),
    ("trim", |all| with_texts(all, |[text]| text.trim())),
    ("trimAll", |all| with_texts(all, |[cut, text]| text.trim_matches(|c| cut.contains(c)))),
    ("trimPrefix", |all| with_texts(all, |[prefix, text]| text.strip_prefix(prefix).unwrap_or(text))),
    ("trimSuffix", |all| with_texts(all, |[suffix, text]| text.strip_suffix(suffix).unwrap_or(text))),
    ("nospace", |all| with_texts(all, |[text]| text.replace(char::is_whitespace, ""))),
    ("replace", |all| with_texts(all, |[old, new, text]| text.replace(old, new))),
    ("contains", |all| with_texts(all, |[part, text]| text.contains(part))),
    ("hasPrefix", |all| with_texts(all, |[prefix, text]| text.starts_with(prefix))),
    ("hasSuffix", |all| with_texts(all, |[suffix, text]| text.ends_with(suffix))),
    ("splitList", |all| with_texts(all, |[separator, text]| text.split(separator).collect::<Vec<_>>())),
    ("split", |all| with_texts(all, |[separator, text]| numbered(text.split(separator)))),
    ("base", |all| with_texts(all, |[path]| or_dot(paths::file_name(path.trim_end_matches('/'))))),
    ("dir", |all| with_texts(all, |[path]| or_dot(paths::parent(path)))),
    ("ext", |all| with_texts(all, |[path]| extension(paths::file_name(path)))),
    ("b64enc", |all| with_texts(all, |[text]| BASE64_STANDARD.encode(text))),
    ("b64dec", |all| Some(String::from_utf8(BASE64_STANDARD.decode(all.first()?.as_str()?).ok()?).ok()?.into())),
    ("sha256sum", |all| with_texts(all, |[text]| sha256(text))),
    ("trunc", trunc),
    ("substr", substr),
    ("indent", |all| indent(all).map(Into::into)),
    ("nindent", |all| Some(format!("\n{}", indent(all)?).into())),
    ("quote", |all| Some(joined(all, " ", |text| json!(text).to_string()))),
    ("squote", |all| Some(joined(all, " ", |text| format!("'{text}'")))),
    ("cat", |all| Some(joined(all, " ", |text| text))),
    ("join", |all| Some(joined(all.get(1)?.as_array()?, all.first()?.as_str()?, |text| text))),
    ("toString", |all| Some(display(all.first()?).into())),
    ("regexMatch", |all| Some(regex(all)?.is_match(all.get(1)?.as_str()?).into())),
    ("regexFind", |all| Some(regex(all)?.find(all.get(1)?.as_str()?).map_or("", |found| found.as_str()).into())),
    ("regexReplaceAll", |all| Some(regex(all)?.replace_all(all.get(1)?.as_str()?, all.get(2)?.as_str()?).into())),
    ("default", |all| all.get(1).filter(|given| !is_empty(given)).or(all.first()).cloned()),
    ("empty", |all| Some(is_empty(all.first()?).into())),
    ("coalesce", |all| Some(all.iter().find(|value| !is_empty(value)).cloned().unwrap_or_default())),
    ("ternary", |all| all.get(usize::from(!all.get(2)?.as_bool()?)).cloned()),
    ("int", |all| Some(integer(all.first()?).into())),
    ("atoi", |all| Some(integer(all.first()?).into())),
    ("add", |all| Some(all.iter().map(integer).try_fold(0, i64::checked_add)?.into())),
    ("sub", |all| Some(integer(all.first()?).checked_sub(integer(all.get(1)?))?.into())),
    ("mul", |all| Some(all.iter().map(integer).try_fold(1, i64::checked_mul)?.into())),
    ("list", |all| Some(all.into())),
    ("first", |all| Some(all.first()?.as_array()?.first().cloned().unwrap_or_default())),
    ("last", |all| Some(all.first()?.as_array()?.last().cloned().unwrap_or_default())),
    ("rest", |all| Some(all.first()?.as_array()?.iter().skip(1).cloned().collect())),
    ("has", |all| Some(all.get(1)?.as_array().is_some_and(|items| items.contains(&all[0])).into())),
    ("dict", |all| {
        Some(all.chunks(2).map(|pair| (display(&pair[0]), pair.get(1).cloned().unwrap_or(json!("")))).collect())
    }),
    ("get", |all| Some(all.first()?.as_object()?.get(all.get(1)?.as_str()?).cloned().unwrap_or(json!("")))),
    ("hasKey", |all| Some(all.first()?.get(all.get(1)?.as_str()?).is_some().into())),
    ("dig", dig),
    ("toJson", |all| Some(all.first()?.to_string().into())),
    ("fromJson", |all| serde_json::from_str(all.first()?.as_str()?).ok()),
    ("toYaml", |all| Some(serde_saphyr::to_string(all.first()?).ok()?.trim_end().into())),
    ("fromYaml", |all| manifests::mapping(all.first()?.as_str()?.as_bytes()).ok()),
    ("fromYamlArray", |all| {
        manifests::documents(all.first()?.as_str()?.as_bytes()).ok()?.pop().filter(Value::is_array)
    }),
];

fn with_texts<'a, const N: usize, T: Into<Value>>(all: &'a [Value], work: impl Fn([&'a str; N]) -> T) -> Option<Value> {
    let texts: Vec<_> = all.iter().map(Value::as_str).collect::<Option<_>>()?;
    Some(work(texts.try_into().ok()?).into())
}

/// As Argo CD makes a name of any text.
pub fn normalize(text: &str) -> String {
    let valid = |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '-' };
    let name: String = text.to_lowercase().chars().map(valid).take(253).collect();
    name.trim_matches(['-', '.']).into()
}

/// Takes an optional length, whether to cut between words, and the text. Other alphabets are transliterated, which isn't done here.
fn slugify(all: &[Value]) -> Option<Value> {
    let (text, options) = all.split_last()?;
    let text = text.as_str().filter(|text| text.is_ascii() && !text.contains(['&', '@', '\'', '"']))?;
    let limit = options.first().map_or(Some(50), Value::as_u64)? as usize;
    let is_cut_between_words = options.get(1).map_or(Some(true), Value::as_bool)?;
    let name = normalize(text);
    let slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let end = match slug.get(..=limit) {
        None => slug.len(),
        Some(longest) => longest.rfind('-').filter(|_| is_cut_between_words).unwrap_or(limit),
    };
    Some(slug[..end].into())
}

fn numbered<'a>(parts: impl Iterator<Item = &'a str>) -> Value {
    parts.enumerate().map(|(number, part)| (format!("_{number}"), part)).collect()
}

fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

fn extension(name: &str) -> &str {
    name.rfind('.').map_or("", |dot| &name[dot..])
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A negative length keeps the end.
fn trunc(all: &[Value]) -> Option<Value> {
    let length = all.first()?.as_i64()?;
    let text = all.get(1)?.as_str()?;
    let kept = text.len().min(length.unsigned_abs() as usize);
    if length < 0 { text.get(text.len() - kept..) } else { text.get(..kept) }.map(Into::into)
}

fn substr(all: &[Value]) -> Option<Value> {
    let start = all.first()?.as_i64()?;
    let end = all.get(1)?.as_i64()?;
    let text = all.get(2)?.as_str()?;
    let end = usize::try_from(end).map_or(text.len(), |end| end.min(text.len()));
    text.get(usize::try_from(start).unwrap_or_default()..end).map(Into::into)
}

fn indent(all: &[Value]) -> Option<String> {
    let pad = " ".repeat(all.first()?.as_u64().filter(|&width| width <= 1024)? as usize);
    Some(format!("{pad}{}", all.get(1)?.as_str()?.replace('\n', &format!("\n{pad}"))))
}

fn display(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn joined(all: &[Value], separator: &str, each: fn(String) -> String) -> Value {
    all.iter().filter(|value| !value.is_null()).map(display).map(each).collect::<Vec<_>>().join(separator).into()
}

fn regex(all: &[Value]) -> Option<Regex> {
    Regex::new(all.first()?.as_str()?).ok()
}

fn is_empty(value: &Value) -> bool {
    [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}

fn integer(value: &Value) -> i64 {
    value.as_f64().map(|number| number as i64).or_else(|| value.as_str()?.parse().ok()).unwrap_or_default()
}

/// Takes keys, a default and a map.
fn dig(all: &[Value]) -> Option<Value> {
    let [keys @ .., default, map] = all else { return None };
    Some(keys.iter().try_fold(map, |map, key| map.get(key.as_str()?)).unwrap_or(default).clone())
}
