# Runs a build with its calls of javac noted. $1 is the source's folder, and the rest is the build's command.
kit=${0%/*}
export JAVAC_KIT=$kit JAVAC_SOURCE=$1 PATH=$kit/bin:$PATH
export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Dmaven.compiler.fork=true -Dmaven.compiler.executable=$kit/bin/maven-javac"
shift
"$@" || exit

# These judge or drop classes by what their code calls, and take no offence at a spoilt class.
{
	find ~/.m2 $OUT -name '*.signature' -o -name 'spotbugs-[0-9]*.jar' -o -name 'forbiddenapis-*.jar' -o -name 'proguard-*.jar'
	grep -rl --include=pom.xml '<minimizeJar>true' "$JAVAC_SOURCE"
} >"$kit/inspectors" 2>/dev/null
exit 0
