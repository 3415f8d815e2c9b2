//! Extends what a call does in the releases that were compared to all versions.

use cuew_toolchain::Version;

use super::differences::Renumbering;
use crate::description::{Action, DifferenceRule};

/// In versions that neither `direct` nor a detour is for, the call is refused.
#[derive(Debug)]
pub struct Routing {
    /// The versions in which the export is called as it is, such as `12.4..`.
    pub direct: String,
    pub detours: Vec<Detour>,
    /// The reasons of the rules that act on it.
    pub why: String,
}

#[derive(Debug, Default)]
pub struct Detour {
    pub span: String,
    /// None for further versions that take the call as it is.
    pub rule: Option<DifferenceRule>,
    /// The export to call, if another.
    pub export: Option<String>,
    pub renumbering: Renumbering,
}

/// What a call does in one release.
#[derive(Clone, PartialEq)]
pub enum Way {
    Direct,
    Refused,
    By(Means, Renumbering),
}

#[derive(Clone, PartialEq)]
pub struct Means {
    /// The number of the rule.
    pub rule: usize,
    pub export: Option<String>,
}

impl Way {
    /// Whether its rule knows that nothing changed before `next`.
    fn lasts_until(&self, next: Version, rules: &[DifferenceRule]) -> bool {
        let Self::By(means, _) = self else { return false };
        rules[means.rule].lasts_until.iter().any(|release| release.0 == next)
    }

    /// For the releases between two that were compared: only what is right for both.
    fn and(&self, other: &Self, rules: &[DifferenceRule]) -> Self {
        let none = Renumbering::new();
        let (means, one, two) = match (self, other) {
            _ if self == other => return self.clone(),
            (Self::By(means, one), Self::By(same, two)) if means == same => (means, one, two),
            (Self::By(means, one), Self::Direct) | (Self::Direct, Self::By(means, one)) => {
                (means, one, &none)
            }
            _ => return Self::Refused,
        };
        let agreed =
            |value| one.get(value).copied().flatten().filter(|_| one.get(value) == two.get(value));
        let agreed = one.keys().chain(two.keys()).map(|it| (*it, agreed(it))).collect();
        match rules[means.rule].action {
            Action::Renumber => Self::By(means.clone(), agreed),
            Action::Rearrange if !two.is_empty() => Self::By(means.clone(), agreed),
            // That export means the same in every release, or it could not be named.
            Action::Convert if means.export.is_some() => Self::By(means.clone(), none),
            _ => Self::Refused,
        }
    }
}

/// The first version after `last` that is not known to be like it, given that `next` was compared.
/// `branch` is the number of further minor versions that a release stands for.
fn after(last: Version, next: Version, branch: u32) -> Version {
    match last.major() == next.major() {
        true => Version::new(last.major(), last.minor().saturating_add(branch).saturating_add(1))
            .min(next),
        false => Version::new(next.major(), 0),
    }
}

pub fn first_version(ways: &[(Version, Option<Way>)], branch: u32) -> Option<Version> {
    let first = ways.iter().position(|(_, way)| way.is_some())?;
    Some(after(ways.get(first.checked_sub(1)?)?.0, ways[first].0, branch))
}

pub fn routing(
    mut ways: Vec<(Version, Option<Way>)>,
    mut reasons: Vec<usize>,
    rules: &[DifferenceRule],
    branch: u32,
) -> Option<Routing> {
    // A library may export a function before its header declares it, and after.
    let mut later = ways.iter().rev().find_map(|(_, way)| way.clone())?;
    for (_, way) in ways.iter_mut().rev() {
        later = way.get_or_insert(later).clone();
    }
    let mut ways: Vec<_> =
        ways.into_iter().filter_map(|(version, way)| Some((version, way?))).collect();
    // A call does not tell patches apart.
    ways.dedup_by(|(version, way), (same, kept)| {
        (version == same).then(|| *kept = kept.and(way, rules)).is_some()
    });

    // Each way with the version at which it starts. The first has no start, and the last no end.
    let mut stretches = vec![(None, ways.first()?.1.clone())];
    for ((last, before), (next, way)) in ways.iter().zip(&ways[1..]) {
        let gap =
            after(*last, *next, if before.lasts_until(*next, rules) { u32::MAX } else { branch });
        if last.major() == next.major() && gap < *next {
            stretches.extend([(Some(gap), before.and(way, rules)), (Some(*next), way.clone())]);
        } else {
            stretches.push((Some(gap), way.clone()));
        }
    }
    stretches.dedup_by(|later, earlier| later.1 == earlier.1);
    if stretches.iter().all(|(_, way)| *way == Way::Direct) {
        return None;
    }

    reasons.sort_unstable();
    reasons.dedup();
    let why = Vec::from_iter(reasons.iter().map(|&rule| &*rules[rule].reason)).join("; ");
    let (mut direct, mut detours, mut end) = (None, Vec::new(), String::new());
    for (start, way) in stretches.into_iter().rev() {
        let start = start.map(|version| version.to_string()).unwrap_or_default();
        let span = format!("{start}..{end}");
        match way {
            Way::Direct if direct.is_none() => direct = Some(span),
            Way::Direct => detours.push(Detour { span, ..Detour::default() }),
            Way::By(Means { rule, export }, renumbering) => {
                detours.push(Detour { span, rule: Some(rules[rule].clone()), export, renumbering });
            }
            Way::Refused => {}
        }
        end = start;
    }
    Some(Routing { direct: direct.unwrap_or_else(|| "..0.0".to_owned()), detours, why })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What 7 becomes in each span, where 1.0 has 8 for it and 1.9 is like the bindings.
    fn sevens(more_keys: &str) -> Vec<(String, Option<i128>)> {
        let rule = format!("about = []\nreason = ''\naction = 'renumber'\n{more_keys}");
        let older = Way::By(Means { rule: 0, export: None }, [(7, Some(8))].into());
        let ways = vec![(Version::new(1, 0), Some(older)), (Version::new(1, 9), Some(Way::Direct))];
        let detours = routing(ways, vec![0], &[toml::from_str(&rule).unwrap()], 4).unwrap().detours;
        detours.into_iter().map(|it| (it.span, it.renumbering[&7])).collect()
    }

    #[test]
    fn between_releases_that_disagree_a_number_is_refused_unless_the_rule_knows_when_it_changed() {
        assert_eq!(sevens(""), [("1.5..1.9".into(), None), ("..1.5".into(), Some(8))]);
        assert_eq!(sevens("lasts_until = ['1.9']"), [("..1.9".into(), Some(8))]);
    }
}
