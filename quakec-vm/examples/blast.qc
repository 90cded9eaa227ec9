// The program that `blast.rs` runs. `fteqcc` in this folder compiles it.
void(string text) shout = #1;
float(float x) sqrt = #62;

.float health;

float(entity target, float x, float y) blast =
{
	target.health = target.health - 100 / sqrt(x * x + y * y);
	if (target.health <= 0)
		shout("down");
	return target.health;
};
