//! The table of CSQC's builtins, as a page of the manual.

use crate::builtins;
use crate::session::ENTRY_POINTS;

/// A Markdown page that lists the functions that a client calls, and every builtin of CSQC.
pub fn builtins_page() -> String {
    let table = builtins::table(false);
    let quoted = |names: Vec<&str>| format!("`{}`", names.join("`, `"));
    let mut names: Vec<_> = table.iter().map(|it| it.name()).collect();
    names.sort_by_key(|name| name.to_ascii_lowercase());
    let (own, shared): (Vec<_>, Vec<_>) = names.into_iter().partition(|it| builtins::is_own(it));
    let mut page = format!(
        "# CSQC's builtins\n\n\
         <!-- Made by `cargo xtask builtins` from the client's own table. -->\n\n\
         [A client](csqc.md) calls these functions, if the program has them: {}.\n\n\
         These builtins are as [on the server](builtins.md), or need only its world: {}.\n\n\
         The rest are the client's own. `...` stands for arguments that nothing here has a use for, such as\n\
         colours. Any other builtin is an error when it is called.\n\n\
         | Name | Number | Type |\n| --- | --- | --- |\n",
        quoted(ENTRY_POINTS.to_vec()),
        quoted(shared),
    );
    for builtin in own.into_iter().filter_map(|name| table.named(name)) {
        let number = Some(builtin.number()).filter(|&it| it != 0).map(|it| it.to_string());
        let (name, kind) = (builtin.name(), qs_server::builtin_type(builtin));
        page += &format!("| `{name}` | {} | `{kind}` |\n", number.unwrap_or_default());
    }
    page
}
