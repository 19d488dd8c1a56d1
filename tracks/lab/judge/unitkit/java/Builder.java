package scoreline.unit;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles the instructor's sources in "given" with the student's in "own". If they do not compile together, each file of tests
 * is compiled with just what it uses. The arguments are javac's flags, "--", and then each file of tests as its name and its path.
 */
public final class Builder {
    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final List<String> options = new ArrayList<>();
    /** The classes that come from the instructor's sources. */
    private final Set<String> given = new TreeSet<>();

    public static void main(String[] args) throws IOException {
        new Builder().build(Arrays.asList(args));
    }

    private void build(List<String> args) throws IOException {
        Voice voice = new Voice();
        Path classes = Files.createDirectories(Paths.get(".classes"));
        options.addAll(args.subList(0, args.indexOf("--")));
        options.addAll(Arrays.asList("-proc:none", "-g", "-d", classes.toString(), "-sourcepath", "given:own", "-cp", System.getProperty("java.class.path")));
        List<String> all;
        try (Stream<Path> files = Files.walk(Paths.get("."))) {
            all = files.filter(Files::isRegularFile).map(Path::toString).filter(name -> name.endsWith(".java")).sorted().collect(Collectors.toList());
        }
        if (!compile(all).isEmpty()) {
            for (int i = args.indexOf("--") + 1; i < args.size(); i += 2) {
                List<String> errors = compile(Arrays.asList(args.get(i + 1)));
                if (!errors.isEmpty()) {
                    voice.say("problem", args.get(i), "compile_error", errors.get(0));
                }
            }
        }
        Files.write(classes.resolve("given"), given);
        voice.leave("end");
    }

    private List<String> compile(List<String> sources) {
        List<String> errors = new ArrayList<>();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        JavaFileManager watched = new ForwardingJavaFileManager<JavaFileManager>(files) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject source) throws IOException {
                if (source.getName().matches("(\\./)?given/.*")) {
                    given.add(name);
                } else if (isReserved(name)) {
                    throw new IOException("the class " + name + " belongs to the tests");
                }
                return super.getJavaFileForOutput(location, name, kind, source);
            }
        };
        boolean compiled = compiler.getTask(null, watched, found -> {
            if (found.getKind() == Diagnostic.Kind.ERROR) {
                String place = found.getSource() == null ? "" : new File(found.getSource().getName()).getName() + ":" + found.getLineNumber() + ": ";
                errors.add(place + found.getMessage(Locale.ROOT));
            }
        }, options, null, files.getJavaFileObjectsFromStrings(sources)).call();
        if (!compiled) {
            errors.add("javac failed");
        }
        return errors;
    }

    private boolean isReserved(String name) {
        return name.matches("(org\\.junit|junit|org\\.opentest4j|org\\.hamcrest|scoreline\\.unit)\\..*") || given.contains(name)
                || new File("given", name.replace('.', '/') + ".java").exists();
    }
}
