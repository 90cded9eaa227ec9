// Does to its files and variables what the console says: `sv add NAME LINE`, `sv show NAME`, and so on.
// Each answer is a line that starts with `T`.
#include "common.qh"

void(string text) queue = #46;
float(string name, float mode, ...) fopen = #110;
void(float file) fclose = #111;
string(float file) fgets = #112;
void(float file, string text, ...) fputs = #113;
string(string a, ...) join = #115;
void(entity player, string line) clientcommand = #440;
string(string name) text_of = #448;
string(float index) word = #442;
float(string line) split = #514;
float(string name) fremove = #652;
// The offsets are ints, which pass through a float unchanged.
float(float file, float offset) fseek = #0;

float log;

void() worldspawn = {};

string(string name) contents = {
	local float file;
	local string line, text;
	file = fopen(name, 0);
	if (file < 0)
		return "no file";
	text = "";
	for (line = fgets(file); line; line = fgets(file))
		text = join(text, line, ",");
	fclose(file);
	return text;
};

string(string name, float most) count_lines = {
	local float file, count;
	local string line, last;
	file = fopen(name, 0);
	for (count = 0; count < most; count++) {
		line = fgets(file);
		if (!line)
			break;
		last = line;
	}
	fclose(file);
	return join(ftos(count), " ", last);
};

string(string name, float mode, string line) write = {
	local float file;
	file = fopen(name, mode);
	if (file < 0)
		return "refused";
	fputs(file, line, "\n");
	fclose(file);
	return "written";
};

// A player who knows the game's own password gets a new entity.
void(string line) SV_ParseClientCommand = {
	split(line);
	if (word(0) != "login")
		clientcommand(self, line);
	else if (word(1) == text_of("g_admin_password")) {
		self.enemy = spawn();
		print("T welcome\n");
	}
};

float(string line) ConsoleCmd = {
	local string verb, name, result;
	local float i;
	split(line);
	verb = word(0);
	name = word(1);
	result = "";
	if (verb == "add")
		result = write(name, 1, word(2));
	else if (verb == "replace")
		result = write(name, 2, word(2));
	else if (verb == "show")
		result = contents(name);
	else if (verb == "first")
		result = count_lines(name, 1);
	else if (verb == "count")
		result = count_lines(name, 1000000);
	else if (verb == "remove")
		fremove(name);
	else if (verb == "open")
		log = fopen(name, 1);
	else if (verb == "create")
		log = fopen(name, 2);
	else if (verb == "close")
		fclose(log);
	else if (verb == "peek") {
		i = fseek(log, 0);
		result = fgets(log);
		fseek(log, i);
	} else if (verb == "block") {
		self = spawn();
		result = write(name, 2, "{ a }");
	} else if (verb == "follow")
		result = contents(text_of(name));
	else if (verb == "log")
		fputs(log, name, "\n");
	else if (verb == "variable")
		result = text_of(name);
	else if (verb == "wear") {
		self = spawn();
		self.netname = text_of(name);
	} else if (verb == "queue")
		queue(join(name, "\n"));
	else if (verb == "chatter")
		for (i = 0; i < 8000; i++)
			print("chatter chatter chatter chatter chatter chatter chatter\n");
	else if (verb == "spin")
		for (i = 0; i < 100000; i++)
			result = "spun";
	else if (verb == "fail")
		error("the ledger was told to fail");
	else
		return 0;
	print("T ", result, "\n");
	return 1;
};
