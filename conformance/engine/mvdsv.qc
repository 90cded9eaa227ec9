// With pr_imitatemvdsv, a QuakeWorld program's builtins 83 to 103 are MVDSV's.
// cfg: set pr_imitatemvdsv 1
#pragma noref 1
#include "quakeworld.qh"


void(string text, ...) print = #339;
string(float x) ftos = #26;
void(string text) localcmd = #46;
float(string line) mvdtokenize = #84;
float() mvdargc = #85;
string(float index) mvdargv = #86;
string(string text, float start, float length) substr = #88;
string(string one, string other) mvdstrcat = #89;
float(string text) mvdstrlen = #90, str2byte = #91, str2short = #92;
string(string text, float size) mvdnewstr = #93;
void(string text) mvdfreestr = #94;
void(string to, string from) mvdstrcpy = #97;
string(string text, string part) strstr = #98;
void(string to, string from, float size) mvdstrncpy = #99;

void num(string label, float x) { print("T ", label, " = ", ftos(x), "\n"); }
void str(string label, string s) { print("T ", label, " = \"", s, "\"\n"); }
void main() {}
void StartFrame() {}

void worldspawn()
{
	mvdtokenize("one \"two three\"");
	num("words", mvdargc());
	str("second", mvdargv(1));
	str("substr", substr("abcdef", 2, 9));
	num("length", mvdstrlen(mvdstrcat("ab", "cde")));
	num("byte", str2byte("AB"));
	num("short", str2short("AB"));
	str("strstr", strstr("one two", "tw"));
	num("not there", !strstr("one", "x"));
	string own = mvdnewstr("abc", 16);
	mvdstrcpy(own, "longer one");
	str("copied", own);
	mvdstrncpy(own, "strange", 3);
	str("partly", own);
	mvdfreestr(own);
	localcmd("quit\n");
}
