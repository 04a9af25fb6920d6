//! The functions of Sprig and Argo CD that templates usually call. Any other leaves a template unrendered.

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::render::{manifests, paths};

/// `None` if it can't take the arguments. A pipeline's value is the last.
pub type Function = fn(&[Value]) -> Option<Value>;

pub const ALL: &[(&str, Function)] = &[
    ("normalize", |arguments| with_texts(arguments, |[text]| normalize(text))),
    ("slugify", slugify),
    ("lower", |arguments| with_texts(arguments, |[text]| text.to_lowercase())),
    ("upper", |arguments| with_texts(arguments, |[text]| text.to_uppercase())),
    ("trim", |arguments| with_texts(arguments, |[text]| text.trim())),
    ("trimAll", |arguments| with_texts(arguments, |[cut, text]| text.trim_matches(|c| cut.contains(c)))),
    ("trimPrefix", |arguments| with_texts(arguments, |[prefix, text]| text.strip_prefix(prefix).unwrap_or(text))),
    ("trimSuffix", |arguments| with_texts(arguments, |[suffix, text]| text.strip_suffix(suffix).unwrap_or(text))),
    ("nospace", |arguments| with_texts(arguments, |[text]| text.replace(char::is_whitespace, ""))),
    ("replace", |arguments| with_texts(arguments, |[old, new, text]| text.replace(old, new))),
    ("contains", |arguments| with_texts(arguments, |[part, text]| text.contains(part))),
    ("hasPrefix", |arguments| with_texts(arguments, |[prefix, text]| text.starts_with(prefix))),
    ("hasSuffix", |arguments| with_texts(arguments, |[suffix, text]| text.ends_with(suffix))),
    ("splitList", |arguments| with_texts(arguments, |[separator, text]| text.split(separator).collect::<Vec<_>>())),
    ("split", |arguments| with_texts(arguments, |[separator, text]| numbered(text.split(separator)))),
    ("base", |arguments| with_texts(arguments, |[path]| or_dot(paths::file_name(path.trim_end_matches('/'))))),
    ("dir", |arguments| with_texts(arguments, |[path]| or_dot(paths::parent(path)))),
    ("ext", |arguments| with_texts(arguments, |[path]| extension(paths::file_name(path)))),
    ("b64enc", |arguments| with_texts(arguments, |[text]| BASE64_STANDARD.encode(text))),
    ("b64dec", |arguments| {
        Some(String::from_utf8(BASE64_STANDARD.decode(arguments.first()?.as_str()?).ok()?).ok()?.into())
    }),
    ("sha256sum", |arguments| with_texts(arguments, |[text]| sha256(text))),
    ("trunc", trunc),
    ("substr", substr),
    ("indent", |arguments| indent(arguments).map(Into::into)),
    ("nindent", |arguments| Some(format!("\n{}", indent(arguments)?).into())),
    ("quote", |arguments| Some(joined(arguments, " ", |text| json!(text).to_string()))),
    ("squote", |arguments| Some(joined(arguments, " ", |text| format!("'{text}'")))),
    ("cat", |arguments| Some(joined(arguments, " ", |text| text))),
    ("join", |arguments| Some(joined(arguments.get(1)?.as_array()?, arguments.first()?.as_str()?, |text| text))),
    ("toString", |arguments| Some(display(arguments.first()?).into())),
    ("regexMatch", |arguments| Some(regex(arguments)?.is_match(arguments.get(1)?.as_str()?).into())),
    ("regexFind", |arguments| {
        Some(regex(arguments)?.find(arguments.get(1)?.as_str()?).map_or("", |found| found.as_str()).into())
    }),
    ("regexReplaceAll", |arguments| {
        Some(regex(arguments)?.replace_all(arguments.get(1)?.as_str()?, arguments.get(2)?.as_str()?).into())
    }),
    ("default", |arguments| arguments.get(1).filter(|given| !is_empty(given)).or(arguments.first()).cloned()),
    ("empty", |arguments| Some(is_empty(arguments.first()?).into())),
    ("coalesce", |arguments| Some(arguments.iter().find(|value| !is_empty(value)).cloned().unwrap_or_default())),
    ("ternary", |arguments| arguments.get(usize::from(!arguments.get(2)?.as_bool()?)).cloned()),
    ("int", |arguments| Some(integer(arguments.first()?).into())),
    ("atoi", |arguments| Some(integer(arguments.first()?).into())),
    ("add", |arguments| Some(arguments.iter().map(integer).try_fold(0, i64::checked_add)?.into())),
    ("sub", |arguments| Some(integer(arguments.first()?).checked_sub(integer(arguments.get(1)?))?.into())),
    ("mul", |arguments| Some(arguments.iter().map(integer).try_fold(1, i64::checked_mul)?.into())),
    ("list", |arguments| Some(arguments.into())),
    ("first", |arguments| Some(arguments.first()?.as_array()?.first().cloned().unwrap_or_default())),
    ("last", |arguments| Some(arguments.first()?.as_array()?.last().cloned().unwrap_or_default())),
    ("rest", |arguments| Some(arguments.first()?.as_array()?.iter().skip(1).cloned().collect())),
    ("has", |arguments| Some(arguments.get(1)?.as_array().is_some_and(|items| items.contains(&arguments[0])).into())),
    ("dict", |arguments| {
        Some(arguments.chunks(2).map(|pair| (display(&pair[0]), pair.get(1).cloned().unwrap_or(json!("")))).collect())
    }),
    ("get", |arguments| {
        Some(arguments.first()?.as_object()?.get(arguments.get(1)?.as_str()?).cloned().unwrap_or(json!("")))
    }),
    ("hasKey", |arguments| Some(arguments.first()?.get(arguments.get(1)?.as_str()?).is_some().into())),
    ("dig", dig),
    ("toJson", |arguments| Some(arguments.first()?.to_string().into())),
    ("fromJson", |arguments| serde_json::from_str(arguments.first()?.as_str()?).ok()),
    ("toYaml", |arguments| Some(serde_saphyr::to_string(arguments.first()?).ok()?.trim_end().into())),
    ("fromYaml", |arguments| manifests::mapping(arguments.first()?.as_str()?.as_bytes()).ok()),
    ("fromYamlArray", |arguments| {
        manifests::documents(arguments.first()?.as_str()?.as_bytes()).ok()?.pop().filter(Value::is_array)
    }),
];

fn with_texts<'a, const N: usize, T: Into<Value>>(
    arguments: &'a [Value],
    work: impl Fn([&'a str; N]) -> T,
) -> Option<Value> {
    let texts: Vec<_> = arguments.iter().map(Value::as_str).collect::<Option<_>>()?;
    Some(work(texts.try_into().ok()?).into())
}

/// As Argo CD makes a name of any text.
pub fn normalize(text: &str) -> String {
    let valid = |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '-' };
    let name: String = text.to_lowercase().chars().map(valid).take(253).collect();
    name.trim_matches(['-', '.']).into()
}

/// Takes an optional length, whether to cut between words, and the text. Other alphabets are transliterated, which isn't done here.
fn slugify(arguments: &[Value]) -> Option<Value> {
    let (text, options) = arguments.split_last()?;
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
fn trunc(arguments: &[Value]) -> Option<Value> {
    let length = arguments.first()?.as_i64()?;
    let text = arguments.get(1)?.as_str()?;
    let kept = text.len().min(length.unsigned_abs() as usize);
    if length < 0 { text.get(text.len() - kept..) } else { text.get(..kept) }.map(Into::into)
}

fn substr(arguments: &[Value]) -> Option<Value> {
    let start = arguments.first()?.as_i64()?;
    let end = arguments.get(1)?.as_i64()?;
    let text = arguments.get(2)?.as_str()?;
    let end = usize::try_from(end).map_or(text.len(), |end| end.min(text.len()));
    text.get(usize::try_from(start).unwrap_or_default()..end).map(Into::into)
}

fn indent(arguments: &[Value]) -> Option<String> {
    let pad = " ".repeat(arguments.first()?.as_u64().filter(|&width| width <= 1024)? as usize);
    Some(format!("{pad}{}", arguments.get(1)?.as_str()?.replace('\n', &format!("\n{pad}"))))
}

fn display(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn joined(arguments: &[Value], separator: &str, each: fn(String) -> String) -> Value {
    arguments.iter().filter(|value| !value.is_null()).map(display).map(each).collect::<Vec<_>>().join(separator).into()
}

fn regex(arguments: &[Value]) -> Option<Regex> {
    Regex::new(arguments.first()?.as_str()?).ok()
}

fn is_empty(value: &Value) -> bool {
    [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}

fn integer(value: &Value) -> i64 {
    value.as_f64().map(|number| number as i64).or_else(|| value.as_str()?.parse().ok()).unwrap_or_default()
}

/// Takes keys, a default and a map.
fn dig(arguments: &[Value]) -> Option<Value> {
    let [keys @ .., default, map] = arguments else { return None };
    Some(keys.iter().try_fold(map, |map, key| map.get(key.as_str()?)).unwrap_or(default).clone())
}
