//! Turns Capacity's queue mappings, in their short form or as JSON, into rules of placement.

use std::path::Path;

use serde::Deserialize;

use super::Result;
use super::rules::{APPLICATION, DEFAULT, PRIMARY_GROUP, SECONDARY_GROUP, SPECIFIED, USER, needs_groups};
use super::tuning::{MAPPING_FORMAT, MAPPING_JSON, MAPPING_JSON_FILE, MAPPINGS, MAPPINGS_OVERRIDE, NAME_MAPPINGS};
use crate::conf::Source;
use crate::io::decode;
use crate::scenario::form::{Choice, Switch, Text};
use crate::scenario::properties::{Properties, Property};
use crate::scenario::section::Given;

/// The rules to go before and after the one for a job's own choice.
pub(super) fn read(properties: &Properties) -> Result<Option<Given<[Vec<String>; 2]>>> {
    let formats = Choice(&[("legacy", false), ("json", true)]);
    let is_json = properties.peek_named(MAPPING_FORMAT.about.names, &formats)?.is_some_and(|given| given.value);
    let overrides = properties.peek_named(MAPPINGS_OVERRIDE.about.names, &Switch)?.is_some_and(|given| given.value);
    let (unread, why) = match is_json {
        true => ([&MAPPINGS, &NAME_MAPPINGS], "mapping-rule-format is json"),
        false => ([&MAPPING_JSON, &MAPPING_JSON_FILE], "Hadoop reads it only if mapping-rule-format is json"),
    };
    for property in unread {
        text(properties, property)?.inspect(|it| properties.record.warn_no_effect(&it.source, property.name(), why));
    }
    let rules = if is_json { read_json(properties)? } else { read_legacy(properties, overrides)? };
    Ok(rules.map(|given| given.map(|rules| if overrides { [rules, Vec::new()] } else { [Vec::new(), rules] })))
}

fn text(properties: &Properties, property: &Property<Text>) -> Result<Option<Given<String>>> {
    properties.peek_named(property.about.names, &Text)
}

/// The first mapping that matches a job decides, even if its queue does not exist.
fn read_legacy(properties: &Properties, overrides: bool) -> Result<Option<Given<Vec<String>>>> {
    let (mut rules, mut first) = (Vec::new(), None);
    for (property, form) in [(&MAPPINGS, "u:USER:QUEUE"), (&NAME_MAPPINGS, "NAME:QUEUE")] {
        let Some(Given { value, source }) = text(properties, property)? else { continue };
        let by_name = property.about == NAME_MAPPINGS.about;
        for (mapping, number) in value.split(',').map(str::trim).filter(|mapping| !mapping.is_empty()).zip(1..) {
            let (only, queue) = match mapping.split(':').map(str::trim).collect::<Vec<_>>()[..] {
                [APPLICATION, queue] if by_name => (String::new(), queue),
                [name, queue] if by_name => (format!("for-job:{name}:"), queue),
                ["u", USER, queue] if !by_name => (String::new(), queue),
                ["u", user, queue] if !by_name => (format!("for-user:{user}:"), queue),
                ["g", group, queue] if !by_name => (format!("for-group:{group}:"), queue),
                _ => return Err(source.error(format_args!("{}: entry {number} is not like `{form}`", property.name()))),
            };
            if !queue.contains('%') {
                rules.push(format!("{only}queue-or-refuse:{queue}"));
                continue;
            }
            let only = narrowed(only, queue);
            rules.push(format!("{only}queue-if-allowed:{queue}"));
            if overrides && !properties.release.is_at_least(3, 4) {
                rules.push(format!("{only}specified-or-refuse"));
            }
            rules.extend(to_default(&only));
        }
        first.get_or_insert(source);
    }
    Ok(first.map(|source| Given { value: rules, source }))
}

/// Real users all have groups. So a rule that needs them is left out for a user whose groups the scenario lacks, and
/// does not fall back.
fn narrowed(only: String, queue: &str) -> String {
    if needs_groups(queue) { only + "for-group:*:" } else { only }
}

fn to_default(only: &str) -> [String; 2] {
    [format!("{only}queue-if-exists:{DEFAULT}"), format!("{only}reject")]
}

#[derive(Deserialize)]
struct JsonRules {
    rules: Vec<JsonRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonRule {
    r#type: Subject,
    matches: String,
    policy: Policy,
    parent_queue: Option<String>,
    custom_placement: Option<String>,
    value: Option<String>,
    create: Option<bool>,
    fallback_result: Option<Fallback>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Subject {
    User,
    Group,
    Application,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Policy {
    Specified,
    Reject,
    DefaultQueue,
    User,
    PrimaryGroup,
    SecondaryGroup,
    PrimaryGroupUser,
    SecondaryGroupUser,
    ApplicationName,
    SetDefaultQueue,
    Custom,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Fallback {
    Skip,
    Reject,
    PlaceDefault,
}

fn read_json(properties: &Properties) -> Result<Option<Given<Vec<String>>>> {
    let (parsed, source) = match (text(properties, &MAPPING_JSON)?, text(properties, &MAPPING_JSON_FILE)?) {
        (Some(Given { value, source }), _) => (serde_json::from_str(&value), source),
        (None, Some(Given { value, source })) => {
            // The path is one on the real cluster, so only its last part is looked for.
            let name = Path::new(&value).file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let Some(file) = properties.conf_dir.as_ref().and_then(|folder| decode::find(folder, name)) else {
                let cause = format!("{}: there is no file `{name}` in hadoop.conf_dir", MAPPING_JSON_FILE.name());
                return Err(source.error(cause).remedy(format_args!("copy it there, or set {}", MAPPING_JSON.name())));
            };
            (serde_json::from_reader(decode::text(&file)?), Source::new(source.rank, file.display()))
        }
        (None, None) => return Ok(None),
    };
    let JsonRules { rules } = parsed.map_err(|cause| source.error(format_args!("the mapping rules: {cause}")))?;
    let translated = rules.iter().zip(1..).map(|(rule, number)| {
        translate(rule).map_err(|cause| source.error(format_args!("mapping rule {number}: {cause}")))
    });
    Ok(Some(Given { value: translated.collect::<Result<Vec<_>>>()?.concat(), source }))
}

fn translate(rule: &JsonRule) -> std::result::Result<Vec<String>, String> {
    let texts = [&rule.parent_queue, &rule.custom_placement, &rule.value].into_iter().flatten();
    if let Some(text) = texts.chain([&rule.matches]).find(|text| text.contains([',', ':'])) {
        return Err(format!("`{text}` has a comma or a colon, which a name in a rule cannot have"));
    }
    let only = match (&rule.r#type, &*rule.matches) {
        (Subject::User, "*" | USER) | (Subject::Application, APPLICATION) => String::new(),
        (Subject::User, user) => format!("for-user:{user}:"),
        (Subject::Group, group) => format!("for-group:{group}:"),
        (Subject::Application, name) => format!("for-job:{name}:"),
    };
    let under = |parts: &[&str]| [rule.parent_queue.as_deref().as_slice(), parts].concat().join(".");
    let queue = match rule.policy {
        Policy::Specified => SPECIFIED.into(),
        Policy::User => under(&[USER]),
        Policy::PrimaryGroup => under(&[PRIMARY_GROUP]),
        Policy::SecondaryGroup => under(&[SECONDARY_GROUP]),
        Policy::PrimaryGroupUser => under(&[PRIMARY_GROUP, USER]),
        Policy::SecondaryGroupUser => under(&[SECONDARY_GROUP, USER]),
        Policy::ApplicationName => under(&[APPLICATION]),
        Policy::DefaultQueue => DEFAULT.into(),
        Policy::Custom => rule.custom_placement.clone().ok_or("it has no customPlacement")?,
        Policy::Reject => return Ok(vec![format!("{only}reject")]),
        Policy::SetDefaultQueue => {
            return Ok(vec![format!("{only}set-default:{}", rule.value.as_ref().ok_or("it has no value")?)]);
        }
    };
    let creates = rule.create.unwrap_or(true) && !matches!(rule.policy, Policy::DefaultQueue);
    let (only, verb) = (narrowed(only, &queue), if creates { "queue-if-allowed" } else { "queue-if-exists" });
    let mut rules = vec![format!("{only}{verb}:{queue}")];
    match rule.fallback_result {
        Some(Fallback::Reject) => rules.push(format!("{only}reject")),
        Some(Fallback::PlaceDefault) => rules.extend(to_default(&only)),
        Some(Fallback::Skip) | None => {}
    }
    Ok(rules)
}
