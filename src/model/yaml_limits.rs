//! What the YAML parser may spend on a manifest. It reads as the deployers do: of two equal keys, the last counts.

use serde_saphyr::{
    Options,
    granit_parser::{Event, Parser},
};

/// The parser keeps about 200 bytes for each event that it holds: in an anchor, an alias, a merge or a key.
const MAX_HELD_EVENTS: usize = 100_000;
const MAX_HELD_TEXT: usize = 4 << 20;

/// `max_events` and `max_text` are with aliases expanded.
pub fn options(max_events: usize, max_text: usize) -> Options {
    serde_saphyr::options! {
        duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        // A snippet could quote a Secret.
        with_snippet: false,
        emit_comments: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_HELD_EVENTS },
        budget: serde_saphyr::budget! {
            max_events: max_events,
            max_nodes: max_events,
            max_documents: max_events,
            max_depth: 127,
            max_total_scalar_bytes: max_text,
            max_recorded_anchor_events: MAX_HELD_EVENTS,
            max_recorded_anchor_bytes: MAX_HELD_TEXT,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// What comes next in a collection.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Item,
    Key,
    Value,
    /// The value of `<<`.
    Merged,
}

/// Whether its merges, and its keys that are lists or maps, hold too much. The parser has no limit of its own for those.
pub fn holds_too_much(text: &str, max_events: usize) -> bool {
    // For each open collection, its next slot and whether it is held.
    let mut open = Vec::<(Slot, bool)>::new();
    let mut held = 0;
    // No event takes less than half a byte.
    let may_be_enough = 2 * text.len() > MAX_HELD_EVENTS;
    for (event, _) in Parser::new_from_str(text).map_while(Result::ok).take(if may_be_enough { max_events } else { 0 })
    {
        let (slot, is_in_held) = open.last().copied().unwrap_or((Slot::Item, false));
        if let Some((next, _)) = open.last_mut().filter(|_| event.is_node()) {
            *next = match slot {
                Slot::Item => Slot::Item,
                Slot::Key if event.scalar().is_some_and(|(key, _)| key == "<<") => Slot::Merged,
                Slot::Key => Slot::Value,
                Slot::Value | Slot::Merged => Slot::Key,
            };
        }
        let is_held = is_in_held || matches!(slot, Slot::Key | Slot::Merged);
        match event {
            Event::MappingStart(..) => open.push((Slot::Key, is_held)),
            Event::SequenceStart(..) => open.push((Slot::Item, is_held)),
            Event::MappingEnd | Event::SequenceEnd => drop(open.pop()),
            _ => {}
        }
        held += usize::from(is_in_held);
        if held > MAX_HELD_EVENTS {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case::a_value("a: {b: LIST}", false)]
    #[case::after_a_merge("<<: {a: b}\nc: LIST", false)]
    #[case::a_key("a:\n  ? LIST\n  : b", true)]
    #[case::a_merge("a: [{b: c, <<: {d: LIST}}]", true)]
    fn only_keys_and_merges_are_held(#[case] yaml: &str, #[case] is_too_much: bool) {
        let text = yaml.replace("LIST", &format!("[{}]", "x,".repeat(MAX_HELD_EVENTS + 1)));
        assert_eq!(holds_too_much(&text, usize::MAX), is_too_much);
    }
}
