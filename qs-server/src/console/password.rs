//! Which names are those of passwords.

use bstr::ByteSlice;

/// Whether a variable, a command or an info key takes a password: the server's, a game's own, or a
/// slip of the fingers for one of those.
pub fn is_password(name: &[u8]) -> bool {
    let last = name.rsplit_str("_").next().unwrap_or(name);
    let is = |word: &[u8], wanted: &str| word.eq_ignore_ascii_case(wanted.as_bytes());
    let ends_with = |end: &str| is(&name[name.len().saturating_sub(end.len())..], end);
    let is_slip = |length: usize| {
        let end = last.get(last.len().wrapping_sub(length)..).and_then(|end| end.to_str().ok());
        let most = if length == last.len() { 2 } else { 1 };
        end.is_some_and(|end| strsim::osa_distance(&end.to_ascii_lowercase(), "password") <= most)
    };
    let ends = ["pass", "pw", "pwd", "passwd", "passphrase", "passcode", "admincode"];
    is(name, "rcon")
        || ends.into_iter().any(ends_with)
        || last.find_byteset("wWdD").is_some() && (6..=10).any(is_slip)
}

#[test]
fn slips_and_games_own_names_count_and_other_words_do_not() {
    let passwords = "password RCON_Password rcon_pasword passwrod rconpassword rcon_passwordd \
        sv_vote_master_password adminpasswd admin_pass rcon_pw rcon pssword adminpwd pw k_admincode";
    let others = "passed hostname g_password_tries sv_keyword crossword rcon_secure";
    assert_eq!(passwords.split(' ').find(|name| !is_password(name.as_bytes())), None);
    assert_eq!(others.split(' ').find(|name| is_password(name.as_bytes())), None);
}
