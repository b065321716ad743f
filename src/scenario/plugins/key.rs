//! The declaration of a plug-in's scenario key.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::scenario::form::{ANY_SIZE, ANY_TIME, Choice, Form, LinkSpeed, Number, Switch, Whole};
use crate::units::{Bytes, Rate, SimTime};

/// A scenario key of a plug-in's own, with its type, default, bounds and description.
///
/// Its name is `scheduler.NAME.KEY` for the policy `NAME`, and `network.NAME.KEY` for the topology, transport, queue
/// discipline or routing `NAME`. Once it is [declared](super::Plugins::declare), it is set, checked, swept and tuned like
/// any other.
///
/// ```
/// use howdah::network::NewReno;
/// use howdah::scenario::{Overrides, PluginKey, Plugins, load_str};
///
/// const GAIN: PluginKey<f64> = PluginKey::number("network.mine.gain", 0.5, 0.0..=1.0, "How fast it reacts");
///
/// let mut plugins = Plugins::default();
/// plugins.declare(GAIN);
/// plugins.protocols.register_transport("mine", |_| NewReno);
///
/// let toml = "network = { model = 'packet', transport = 'mine', mine.gain = 0.25 }\n[workload]";
/// let scenario = load_str(toml, "example", ".".as_ref(), &Overrides::default().with_plugins(&plugins))?.scenario;
/// // The function that makes the transport is given these settings.
/// let settings = scenario.network.packets.unwrap();
/// assert_eq!(GAIN.get(&settings.plugin_keys), 0.25);
/// # Ok::<(), howdah::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct PluginKey<T: 'static> {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) default: T,
    allowed: Allowed<T>,
    show: fn(&T) -> String,
}

#[derive(Debug, Clone, Copy)]
enum Allowed<T: 'static> {
    Between { min: T, max: T, parse: fn(&str) -> Result<T, String> },
    OneOf(&'static [T]),
}

impl PluginKey<f64> {
    /// A number.
    pub const fn number(
        name: &'static str,
        default: f64,
        bounds: RangeInclusive<f64>,
        description: &'static str,
    ) -> Self {
        let parse =
            |text: &str| Number(f64::MIN, f64::MAX).parse(text).map_err(|_| format!("`{text}` is not a number"));
        let allowed = Allowed::Between { min: *bounds.start(), max: *bounds.end(), parse };
        Self { name, description, default, allowed, show: f64::to_string }
    }
}

impl PluginKey<u32> {
    /// A whole number.
    pub const fn whole(
        name: &'static str,
        default: u32,
        bounds: RangeInclusive<u32>,
        description: &'static str,
    ) -> Self {
        let parse = |text: &str| Whole(0, u32::MAX).parse(text);
        let allowed = Allowed::Between { min: *bounds.start(), max: *bounds.end(), parse };
        Self { name, description, default, allowed, show: u32::to_string }
    }
}

impl PluginKey<bool> {
    /// `true` or `false`.
    pub const fn switch(name: &'static str, default: bool, description: &'static str) -> Self {
        let parse = |text: &str| Switch.parse(text);
        let allowed = Allowed::Between { min: false, max: true, parse };
        Self { name, description, default, allowed, show: bool::to_string }
    }
}

impl PluginKey<SimTime> {
    /// A time with its unit, such as `"5 ms"`.
    pub const fn time(
        name: &'static str,
        default: SimTime,
        bounds: RangeInclusive<SimTime>,
        description: &'static str,
    ) -> Self {
        let parse = |text: &str| ANY_TIME.parse(text);
        let allowed = Allowed::Between { min: *bounds.start(), max: *bounds.end(), parse };
        Self { name, description, default, allowed, show: SimTime::to_string }
    }
}

impl PluginKey<Bytes> {
    /// A size with its unit, such as `"64 KiB"`.
    pub const fn size(
        name: &'static str,
        default: Bytes,
        bounds: RangeInclusive<Bytes>,
        description: &'static str,
    ) -> Self {
        let parse = |text: &str| ANY_SIZE.parse(text);
        let allowed = Allowed::Between { min: *bounds.start(), max: *bounds.end(), parse };
        Self { name, description, default, allowed, show: Bytes::to_string }
    }
}

impl PluginKey<Rate> {
    /// A speed with its unit, such as `"10 Gbit/s"`.
    pub const fn speed(
        name: &'static str,
        default: Rate,
        bounds: RangeInclusive<Rate>,
        description: &'static str,
    ) -> Self {
        let parse = |text: &str| LinkSpeed.parse(text);
        let allowed = Allowed::Between { min: *bounds.start(), max: *bounds.end(), parse };
        Self { name, description, default, allowed, show: |it| LinkSpeed.show(it) }
    }
}

impl PluginKey<&'static str> {
    /// One of some words.
    pub const fn choice(
        name: &'static str,
        default: &'static str,
        words: &'static [&'static str],
        description: &'static str,
    ) -> Self {
        Self { name, description, default, allowed: Allowed::OneOf(words), show: |word| (*word).to_owned() }
    }
}

impl<T: Copy + PartialOrd> PluginKey<T> {
    /// Its value among the `plugin_keys` of the settings that a plug-in is made from, or else its default.
    ///
    /// # Panics
    ///
    /// If a key of this name was declared with another type or other bounds, which do not allow the value.
    pub fn get(&self, plugin_keys: &BTreeMap<String, String>) -> T {
        let Some(text) = plugin_keys.get(self.name) else { return self.default };
        self.parse(text).unwrap_or_else(|cause| panic!("`{}` is not read as it was declared: {cause}", self.name))
    }
}

impl<T: Copy + PartialOrd> Form for PluginKey<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Result<T, String> {
        match self.allowed {
            Allowed::Between { min, max, parse } => Some(parse(text)?)
                .filter(|value| (min..=max).contains(value))
                .ok_or_else(|| format!("must be from {} to {}, not {text}", self.show(&min), self.show(&max))),
            Allowed::OneOf(values) => {
                let words: Vec<_> = values.iter().map(self.show).collect();
                Choice(&Vec::from_iter(words.iter().map(String::as_str).zip(values.iter().copied()))).parse(text)
            }
        }
    }

    fn show(&self, value: &T) -> String {
        (self.show)(value)
    }
}
