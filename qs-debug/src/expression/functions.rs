//! The functions of expressions: their types, and what they give.

use bstr::ByteSlice;
use qs_server::qs_network::protocol::stat;
use qs_server::qs_runner::PlayerId;
use quakec_vm::Entity;

use super::{Checked, Kind, Scene, Value};
use crate::Side;
use crate::error::unknown;

macro_rules! builtins {
    ($($builtin:ident $name:literal: $([$($parameter:ident),*])|+ -> $result:ident;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Builtin {
            $($builtin,)+
        }

        /// Each with its name, the lists of parameters that it has, and its result.
        const ALL: &[(Builtin, &str, &[&[Kind]], Kind)] =
            &[$((Builtin::$builtin, $name, &[$(&[$(Kind::$parameter),*]),+], Kind::$result),)+];
    };
}

builtins! {
    Player "player": [Number] -> Entity;
    Entity "entity": [Number] | [Text] | [Text, Number] -> Entity;
    Named "named": [Text] -> Entity;
    Every "every": [] | [Text] -> Entity;
    Count "count": [Text] -> Number;
    Exists "exists": [Entity] -> Number;
    Cvar "cvar": [Text] -> Number;
    CvarString "cvar_string": [Text] -> Text;
    Stat "stat": [Number, Number] | [Number, Text] -> Unknown;
    Holds "holds": [Number, Entity] -> Number;
    Printed "printed": [Text] | [Text, Number] -> Number;
    Drawn "drawn": [Text, Number] -> Number;
    Csqc "csqc": [Number, Unknown] -> Unknown;
    Server "server": [Unknown] -> Unknown;
    Statements "statements": [] | [Text] -> Number;
    Calls "calls": [Text] -> Number;
    Vlen "vlen": [Vector] -> Number;
    Fabs "fabs": [Number] -> Number;
    Floor "floor": [Number] -> Number;
    Contains "contains": [Text, Text] -> Number;
}

pub(super) fn stat_named(name: &[u8]) -> Checked<u8> {
    let all = || (0..=u8::MAX).filter_map(|index| Some((index, stat::name(index)?.to_lowercase())));
    let found = all().find(|it| name.eq_ignore_ascii_case(it.1.as_bytes())).map(|it| it.0);
    found.ok_or_else(|| unknown("stat", &name.to_str_lossy(), all().map(|it| it.1)))
}

impl Builtin {
    /// Those that need more than a machine, which is all that there is within a frame.
    pub(crate) const BETWEEN_FRAMES: &[Self] = {
        use Builtin::*;
        &[Cvar, CvarString, Stat, Holds, Printed, Drawn, Csqc, Server, Statements, Calls]
    };

    pub(super) fn named(name: &str) -> Checked<Self> {
        let found = ALL.iter().find(|it| it.1 == name).map(|it| it.0);
        found.ok_or_else(|| unknown("function", name, ALL.iter().map(|it| it.1)))
    }

    pub(super) fn player_argument(self) -> Option<usize> {
        match self {
            Self::Player | Self::Stat | Self::Holds | Self::Csqc => Some(0),
            Self::Printed | Self::Drawn => Some(1),
            _ => None,
        }
    }

    pub(super) fn result(self, arguments: &[Kind]) -> Checked<Kind> {
        let (_, name, lists, result) = ALL[self as usize];
        let fits = |list: &&[Kind]| {
            list.len() == arguments.len() && list.iter().zip(arguments).all(|(a, b)| a.fits(*b))
        };
        if lists.iter().any(fits) {
            return Ok(result);
        }
        let list = |list: &&[Kind]| match Vec::from_iter(list.iter().map(Kind::to_string)) {
            kinds if kinds.is_empty() => "nothing".into(),
            kinds => kinds.join(" and "),
        };
        Err(format!("`{name}` takes {}", Vec::from_iter(lists.iter().map(list)).join(", or ")))
    }

    pub(super) fn call(self, scene: &Scene<'_>, arguments: &[Value]) -> Checked<Value> {
        use Value::{Number, Text, Vector};
        self.result(&Vec::from_iter(arguments.iter().map(Value::kind)))?;
        let first = |found: Vec<Entity>, place: usize, what: String| {
            found.get(place).copied().map(Value::Entity).ok_or(format!("there is no {what}"))
        };
        let variable = |name| {
            let console = match scene.side {
                Side::Server => scene.frame()?.level().ok_or("no level is running")?.console(),
                Side::Client(player) => scene.client(player)?.console(),
            };
            console.variable(name).ok_or_else(|| format!("there is no variable `{name}`"))
        };
        let work = |function: Option<&str>| {
            let world = scene.world()?;
            let coverage = world.coverage.ok_or("only a test counts statements and calls")?;
            Ok::<_, String>(coverage.work(world.machines().map(|it| it.1), function))
        };
        let heard = |player: &Value| {
            Ok::<_, String>(scene.world()?.heard.players.get(&scene.slot(player.player()?)))
        };
        Ok(match (self, arguments) {
            (Self::Player, [player]) => Value::Entity(scene.player(player.player()?)?),
            (Self::Entity, &[Number(number)]) if f64::from(number as u32) != number => {
                return Err(format!("{number} is no entity's number"));
            }
            (Self::Entity, &[Number(number)]) => Value::Entity(Entity::new(number as u32)),
            (Self::Entity, [Text(class)]) => {
                first(scene.having("classname", class)?, 0, format!("entity of class {class:?}"))?
            }
            (Self::Entity, [Text(class), Number(place)]) => {
                let what = format!("entity number {place} of class {class:?}");
                first(scene.having("classname", class)?, (*place as usize).wrapping_sub(1), what)?
            }
            (Self::Named, [Text(name)]) => {
                let found = [scene.having("targetname", name)?, scene.having("netname", name)?];
                first(found.concat(), 0, format!("entity named {name:?}"))?
            }
            (Self::Count, [Text(class)]) => Number(scene.having("classname", class)?.len() as f64),

            (Self::Cvar, [Text(name)]) => Number(variable(name)?.value().into()),
            (Self::CvarString, [Text(name)]) => Text(variable(name)?.text().into()),
            (Self::Stat, [player, which]) => {
                Scene { side: Side::Server, stopped: None, ..*scene }.player(player.player()?)?;
                let index = match which {
                    Text(name) => stat_named(name)?,
                    &Number(index) if (0.0..256.0).contains(&index) => index as u8,
                    _ => return Err("a stat is a number from 0 to 255".into()),
                };
                match heard(player)?.and_then(|it| it.stats.get(&index)) {
                    Some(Err(text)) => Text(text.as_str().into()),
                    Some(Ok(number)) => Number(*number),
                    None => Number(0.0),
                }
            }
            (Self::Holds, [player, Value::Entity(entity)]) => {
                let (id, number) = (PlayerId::new(scene.slot(player.player()?)), entity.number());
                let frame = scene.frame()?;
                let is_sent = id.is_some_and(|id| frame.held(id).any(|it| it.get() == number));
                (is_sent || heard(player)?.is_some_and(|it| it.sees.contains(&number))).into()
            }
            (Self::Printed, [Text(text)]) => {
                let heard = scene.world()?.heard;
                let mut all = heard.players.values().map(|it| &it.text).chain([&heard.console]);
                all.any(|it| it.as_bytes().contains_str(text)).into()
            }
            (Self::Printed, [Text(text), player]) => {
                heard(player)?.is_some_and(|it| it.text.as_bytes().contains_str(text)).into()
            }
            (Self::Drawn, [Text(text), player]) => {
                scene.client(player.player()?)?.screen().shows(&text.to_str_lossy()).into()
            }
            (Self::Statements, []) => Number(work(None)?[1] as f64),
            (Self::Statements, [Text(name)]) => Number(work(Some(&name.to_str_lossy()))?[1] as f64),
            (Self::Calls, [Text(name)]) => Number(work(Some(&name.to_str_lossy()))?[0] as f64),
            (Self::Vlen, [Vector(vector)]) => Number(vector.length().into()),
            (Self::Fabs, [Number(number)]) => Number(number.abs()),
            (Self::Floor, [Number(number)]) => Number(number.floor()),
            (Self::Contains, [Text(whole), Text(part)]) => whole.contains_str(part).into(),
            _ => return Err("`every` is only for a watch, as in `every(\"door\").state`".into()),
        })
    }
}
