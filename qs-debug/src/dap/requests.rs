//! The answer to each request.

use std::collections::BTreeMap;

use dapts::{IRequest, Request, request};
use serde_json::{Value, json};

use super::Launcher;
use crate::Direction::{Backward, Forward};
use crate::{Breakpoint, Debugger, Error, Result, Shown, Step};

/// The server and its clients run one after another.
pub(super) const THREAD: u64 = 1;

/// What follows an answer.
#[derive(Default)]
pub(super) enum Next {
    #[default]
    Nothing,
    Configure,
    Travel(fn(&mut Debugger) -> Result<()>),
    Terminate,
    Leave,
}

#[derive(Default)]
pub(super) struct Adapter {
    pub debugger: Option<Debugger>,
    stops_on_entry: bool,
    counts_lines_from_0: bool,
    /// Each request replaces a set: a file's, the functions' or the data's.
    sets: BTreeMap<Set, Vec<u32>>,
    /// What the editor can open at this stop. A reference is a place here, from 1.
    containers: Vec<Container>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Set {
    File(String),
    Functions,
    Data,
}

#[derive(Clone, PartialEq)]
enum Container {
    Locals(usize),
    Globals,
    Entities,
    /// Of the entity that an expression gives.
    Fields(String, usize),
}

fn mistake(problem: impl ToString) -> Error {
    Error::Mistake(problem.to_string())
}

/// Holds a request and its answer to the protocol's types.
fn typed<R: IRequest>(
    request: &Request,
    answer: impl FnOnce(R::Arguments) -> Result<Value>,
) -> Result<Value> {
    let given = if request.arguments.is_null() { json!({}) } else { request.arguments.clone() };
    let body = answer(serde_json::from_value(given).map_err(mistake)?)?;
    Ok(json!(serde_json::from_value::<R::Response>(body).map_err(mistake)?))
}

impl Adapter {
    fn debugger(&mut self) -> Result<&mut Debugger> {
        self.debugger.as_mut().ok_or_else(|| mistake("nothing has been launched"))
    }

    pub(super) fn answer(
        &mut self,
        request: &Request,
        launch: Launcher<'_>,
    ) -> (Result<Value>, Next) {
        let travel: fn(&mut Debugger) -> Result<()> = match &request.command[..] {
            "configurationDone" if self.stops_on_entry => {
                |it| it.step(Forward, Step::Into).map(drop)
            }
            "configurationDone" | "continue" => |it| it.resume(Forward).map(drop),
            "reverseContinue" => |it| it.resume(Backward).map(drop),
            "next" => |it| it.step(Forward, Step::Over).map(drop),
            "stepIn" => |it| it.step(Forward, Step::Into).map(drop),
            "stepOut" => |it| it.step(Forward, Step::Out).map(drop),
            "stepBack" => |it| it.step(Backward, Step::Over).map(drop),
            "launch" => {
                self.stops_on_entry = request.arguments["stopOnEntry"] == true;
                return match launch(&request.arguments).map(|it| self.debugger = Some(it)) {
                    Ok(()) => (Ok(Value::Null), Next::Configure),
                    Err(error) => (Err(error), Next::Nothing),
                };
            }
            "terminate" => return (Ok(Value::Null), Next::Terminate),
            "disconnect" => return (Ok(Value::Null), Next::Leave),
            _ => return (self.look(request), Next::Nothing),
        };
        self.containers.clear();
        let body = if request.command == "continue" {
            json!({ "allThreadsContinued": true })
        } else {
            Value::Null
        };
        (self.debugger().map(|_| body), Next::Travel(travel))
    }

    fn look(&mut self, request: &Request) -> Result<Value> {
        let first_line = u32::from(!self.counts_lines_from_0);
        match &request.command[..] {
            "initialize" => typed::<request::Initialize>(request, |asked| {
                self.counts_lines_from_0 = asked.lines_start_at1 == Some(false);
                Ok(json!({
                    "supportsConfigurationDoneRequest": true,
                    "supportsStepBack": true,
                    "supportsFunctionBreakpoints": true,
                    "supportsConditionalBreakpoints": true,
                    "supportsDataBreakpoints": true,
                    "supportsEvaluateForHovers": true,
                    "supportsTerminateRequest": true,
                }))
            }),
            "setBreakpoints" => typed::<request::SetBreakpoints>(request, |asked| {
                let file = asked.source.path.or(asked.source.name).unwrap_or_default();
                self.replace(
                    Set::File(file.clone()),
                    asked.breakpoints.unwrap_or_default(),
                    |debugger, it| {
                        if it.hit_condition.is_some() || it.log_message.is_some() {
                            return Err(mistake("hit counts and log points are not supported"));
                        }
                        debugger.break_at_line(
                            &file,
                            it.line.saturating_add(1 - first_line),
                            it.condition.as_deref(),
                        )
                    },
                )
            }),
            "setFunctionBreakpoints" => {
                typed::<request::SetFunctionBreakpoints>(request, |asked| {
                    self.replace(Set::Functions, asked.breakpoints, |debugger, it| {
                        debugger.break_at_function(&it.name, it.condition.as_deref())
                    })
                })
            }
            "setDataBreakpoints" => typed::<request::SetDataBreakpoints>(request, |asked| {
                self.replace(Set::Data, asked.breakpoints, |debugger, it| {
                    debugger.watch(&it.data_id, 0, it.condition.as_deref())
                })
            }),
            "dataBreakpointInfo" => typed::<request::DataBreakpointInfo>(request, |asked| {
                let (name, level) =
                    match asked.variables_reference.and_then(|it| self.container(it)) {
                        Some(Container::Fields(entity, level)) => {
                            (format!("{entity}.{}", asked.name), level)
                        }
                        Some(Container::Locals(level)) => (asked.name, level),
                        _ => (asked.name, level_of(asked.frame_id)),
                    };
                Ok(match self.debugger()?.name_place(&name, level) {
                    Ok(place) => {
                        json!({ "dataId": place, "description": place, "accessTypes": ["write"] })
                    }
                    Err(error) => json!({ "dataId": null, "description": error.to_string() }),
                })
            })
            .map(|mut body| {
                // The protocol wants it even when there is none.
                body["dataId"] = body["dataId"].take();
                body
            }),
            "threads" => {
                let name = self
                    .debugger
                    .as_ref()
                    .map_or("the server".into(), |it| it.stop().side.to_string());
                Ok(json!({ "threads": [dapts::Thread { id: THREAD, name }] }))
            }
            "stackTrace" => typed::<request::StackTrace>(request, |asked| {
                let frames = stack_frames(self.debugger()?, first_line);
                let count = asked.levels.filter(|it| *it > 0).unwrap_or(u64::MAX) as usize;
                let part = Vec::from_iter(
                    frames.iter().skip(asked.start_frame.unwrap_or(0) as usize).take(count),
                );
                Ok(json!({ "stackFrames": part, "totalFrames": frames.len() }))
            }),
            "scopes" => typed::<request::Scopes>(request, |asked| {
                let all = [
                    ("Locals", Container::Locals(level_of(Some(asked.frame_id)))),
                    ("Globals", Container::Globals),
                    ("Entities", Container::Entities),
                ];
                let scopes = all.map(|(name, container)| {
                    json!({ "name": name, "expensive": name != "Locals", "variablesReference": self.reference(container) })
                });
                Ok(json!({ "scopes": scopes }))
            }),
            "variables" => typed::<request::Variables>(request, |asked| {
                self.variables(asked.variables_reference)
            }),
            "evaluate" => typed::<request::Evaluate>(request, |asked| {
                let level = level_of(asked.frame_id);
                let shown = self.debugger()?.evaluate(&asked.expression, level)?;
                let reference = shown
                    .entity
                    .map_or(0, |_| self.reference(Container::Fields(shown.name, level)));
                Ok(json!({ "result": shown.value, "variablesReference": reference }))
            }),
            // Every error stops the game, and a pause has been seen to by now.
            "setExceptionBreakpoints" | "pause" => Ok(Value::Null),
            other => Err(mistake(format_args!("the request `{other}` is not supported"))),
        }
    }

    fn replace<T>(
        &mut self,
        set: Set,
        wanted: Vec<T>,
        add: impl Fn(&mut Debugger, T) -> Result<Breakpoint>,
    ) -> Result<Value> {
        let (old, base) =
            (self.sets.remove(&set).unwrap_or_default(), u32::from(self.counts_lines_from_0));
        let debugger = self.debugger()?;
        old.into_iter().for_each(|id| _ = debugger.delete(id));
        let added = Vec::from_iter(wanted.into_iter().map(|it| add(debugger, it)));
        self.sets.insert(set, added.iter().flatten().map(|it| it.id).collect());
        let described = added.into_iter().map(|added| match added {
            Ok(it) => json!({ "id": it.id, "verified": true, "line": it.line.map(|it| it.saturating_sub(base)) }),
            Err(error) => json!({ "verified": false, "message": error.to_string() }),
        });
        Ok(json!({ "breakpoints": Vec::from_iter(described) }))
    }

    fn container(&self, reference: u32) -> Option<Container> {
        self.containers.get((reference as usize).checked_sub(1)?).cloned()
    }

    fn reference(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    fn variables(&mut self, reference: u32) -> Result<Value> {
        let container =
            self.container(reference).ok_or_else(|| mistake("there is no such variable"))?;
        let debugger = self.debugger()?;
        let (all, level) = match &container {
            &Container::Locals(level) => {
                let own = ["self", "other"].map(|name| debugger.evaluate(name, level));
                (own.into_iter().flatten().chain(debugger.locals(level)).collect(), level)
            }
            Container::Globals => (debugger.globals()?, usize::MAX),
            Container::Entities => (debugger.entities()?, usize::MAX),
            Container::Fields(entity, level) => (debugger.fields(entity, *level)?, *level),
        };
        let variable = |Shown { name, value, entity }| {
            let path = match &container {
                Container::Fields(entity, _) => format!("{entity}.{name}"),
                _ => name.clone(),
            };
            let reference =
                entity.map_or(0, |_| self.reference(Container::Fields(path.clone(), level)));
            json!({ "name": name, "value": value, "evaluateName": path, "variablesReference": reference })
        };
        Ok(json!({ "variables": Vec::from_iter(all.into_iter().map(variable)) }))
    }
}

/// A frame's id is its level, from 1.
fn level_of(frame_id: Option<u64>) -> usize {
    frame_id.unwrap_or(0).saturating_sub(1) as usize
}

fn stack_frames(debugger: &Debugger, first_line: u32) -> Vec<Value> {
    let stop = debugger.stop();
    let frames = stop.calls.iter().zip(1..).map(|(call, id): (_, u32)| {
        let (at, file) = (&call.location, call.location.file.to_string());
        let path = debugger.source_of(call).map(|it| it.display().to_string());
        let source = at.line.map(|_| json!({ "name": file, "path": path }));
        let line = at.line.map_or(0, |it| (it + first_line).saturating_sub(1));
        json!({ "id": id, "name": at.function.to_string(), "source": source, "line": line, "column": 1 })
    });
    // An editor needs a frame to show globals in.
    let engine = json!({ "id": stop.calls.len() + 1, "name": format!("the engine, at {:.3} s", stop.seconds), "line": 0, "column": 0, "presentationHint": "subtle" });
    frames.chain([engine]).collect()
}
