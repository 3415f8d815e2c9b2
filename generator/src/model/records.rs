//! Adds the structs and unions: lays them out, and names what C leaves unnamed.

use indexmap::IndexMap;

use super::{Access, Api, Field, Record, RecordKind, Type, ty};
use crate::parse::RawRecord;
use crate::{Error, rules};

/// The name that an anonymous member gets. A second one in the same record is `data2`.
pub const ANONYMOUS_MEMBER: &str = "data";

/// A tag without the suffix that sets it apart from its typedef.
pub fn stem(tag: &str) -> &str {
    let suffixes = ["_st", "_struct", "_union", "_enum"];
    suffixes.iter().find_map(|suffix| tag.strip_suffix(suffix)).unwrap_or(tag)
}

pub fn add(api: &mut Api, raw: &IndexMap<String, RawRecord>) -> Result<(), Error> {
    let mut builder = Builder { api, raw };
    for (tag, record) in raw.iter().filter(|(tag, _)| !is_unnamed(tag)) {
        builder.add(tag, record)?;
    }
    Ok(())
}

pub fn is_unnamed(name: &str) -> bool {
    name.contains("_bindgen_")
}

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    align: u64,
    /// No padding and no forbidden values: any bytes are a valid value, and a value is all bytes.
    plain: bool,
}

struct Builder<'a> {
    api: &'a mut Api,
    raw: &'a IndexMap<String, RawRecord>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, name: &str, raw: &'a RawRecord) -> Result<(), Error> {
        let (Layout { size, align, .. }, offsets) = self.lay_out(raw)?;
        let mut fields = IndexMap::new();
        let mut anonymous = 0;
        for ((member, ty), offset) in raw.fields.iter().zip(offsets) {
            let mut members = vec![(member.replace("__bindgen", ""), ty, None)];
            if member.starts_with("__bindgen_anon") {
                if let Some(shared) = self.shared_place(ty)? {
                    let host = &shared[0].0;
                    let over = |member| (member != host).then(|| Access::Over(host.clone()));
                    members = shared.iter().map(|(m, ty)| (m.clone(), ty, over(m))).collect();
                } else {
                    anonymous += 1;
                    let number = if anonymous > 1 { anonymous.to_string() } else { String::new() };
                    members[0].0 = format!("{ANONYMOUS_MEMBER}{number}");
                }
            }
            for (member, ty, access) in members {
                let access = match access {
                    Some(access) => access,
                    None if rules::names::is_private(name, &member) => Access::Private,
                    None => Access::Public,
                };
                let ty = self.name_type(name, &member, ty)?;
                if fields.insert(member.clone(), Field { ty, offset, access }).is_some() {
                    return Err(Error::unsupported(name, format!("two members are `{member}`")));
                }
            }
        }
        self.api.records.insert(name.to_owned(), Record { kind: raw.kind, size, align, fields });
        Ok(())
    }

    /// Adds the record that a member's type defines in place, named after the member.
    fn name_type(&mut self, parent: &str, member: &str, ty: &Type) -> Result<Type, Error> {
        let Some(raw) = self.unnamed_record(ty.element()) else { return Ok(ty.clone()) };
        let name = format!("{}_{}", stem(parent), member.trim_end_matches('_'));
        if self.api.declares_type(&name) || self.raw.contains_key(&name) {
            return Err(Error::unsupported(parent, format!("the name `{name}` is taken")));
        }
        self.add(&name, raw)?;
        let mut ty = ty.clone();
        ty.replace(&mut |_| Some(Type::named(&name)));
        Ok(ty)
    }

    fn unnamed_record(&self, ty: &Type) -> Option<&'a RawRecord> {
        self.raw.get(ty.name().filter(|name| is_unnamed(name))?)
    }

    /// The members of an anonymous union whose first is a scalar that fills it. That is how NVIDIA
    /// gives an old field a second meaning, so the first stays a field and the rest get accessors.
    /// Those are safe because every member is plain.
    fn shared_place(&self, ty: &Type) -> Result<Option<&'a [(String, Type)]>, Error> {
        let union = self.unnamed_record(ty).filter(|raw| raw.kind == RecordKind::Union);
        let Some(members @ [(_, first), ..]) = union.map(|raw| &raw.fields[..]) else {
            return Ok(None);
        };
        let (whole, host) = (self.layout(ty)?, self.layout(first)?);
        let mut fits = host.size == whole.size && self.is_scalar(first);
        for (member, ty) in members {
            fits &= self.layout(ty)?.plain && !rules::names::is_reserved(member);
        }
        Ok(fits.then_some(members))
    }

    fn is_scalar(&self, ty: &Type) -> bool {
        match self.api.resolve(ty) {
            Type::Named(name) => !self.raw.contains_key(&name),
            other => matches!(other, Type::Pointer { .. }),
        }
    }

    /// C's layout rules. The tests hold the result against a C compiler's.
    fn lay_out(&self, raw: &RawRecord) -> Result<(Layout, Vec<u64>), Error> {
        let (mut end, mut filled, mut align) = (0u64, 0, raw.align);
        let mut plain = raw.kind == RecordKind::Struct;
        let mut offsets = Vec::new();
        for (_, ty) in &raw.fields {
            let field = self.layout(ty)?;
            let offset = match raw.kind {
                RecordKind::Union => 0,
                _ => end.next_multiple_of(field.align),
            };
            offsets.push(offset);
            end = end.max(offset + field.size);
            filled += field.size;
            align = align.max(field.align);
            plain &= field.plain;
        }
        let size = end.next_multiple_of(align);
        Ok((Layout { size, align, plain: plain && filled == size }, offsets))
    }

    fn layout(&self, ty: &Type) -> Result<Layout, Error> {
        let scalar = |size: u64, plain| Ok(Layout { size, align: size.max(1), plain });
        match self.api.resolve(ty) {
            Type::Pointer { .. } => scalar(8, true),
            Type::Callback(_) => scalar(8, false),
            Type::Array(element, length) => {
                self.layout(&element).map(|one| Layout { size: one.size * length, ..one })
            }
            Type::Named(name) if self.api.enums.contains_key(&name) => scalar(4, true),
            Type::Named(name) => match (self.raw.get(&name), ty::scalar(&name)) {
                (Some(raw), _) => Ok(self.lay_out(raw)?.0),
                (_, Some((_, size))) => scalar(size, true),
                _ => Err(Error::unsupported(&name, "this type has no one size on all platforms")),
            },
        }
    }
}
