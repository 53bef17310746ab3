package dev.faro.shuffle.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A module is compiled against one version of a library, and checked against another. */
class LinkCheckTest {
  private static final String LIBRARY =
      """
      package library;
      public class Base {
        static { if (true) throw new Error("needs a GPU"); }
        public static int field;
        public Base(int size) {}
        public static long compute() { return 0; }
        public static void referenced() {}
      }
      """;
  private static final String HOOKS =
      "package library; public class Hooks { public void hook() {} }";
  private static final String MODULE =
      """
      package module;
      public class Entry { Object start() { return new Hooked(); } }
      class Hooked extends library.Hooks {
        @Override public void hook() {
          Runnable later = library.Base::referenced;
          new library.Base(library.Base.field + (int) library.Base.compute());
        }
      }
      """;

  @TempDir Path folder;

  @Test
  void theSameLibraryLinksAndIsNotInitialized() throws IOException {
    assertThat(checkAfterChanging("none", "none")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "int field, long field, field",
    "Base(int size), Base(long size), <init>",
    "long compute, int compute, compute",
    "static long compute, long compute, compute",
    "public static void referenced, static void referenced, referenced",
    "void hook(), void hook(int more), hook",
    "public class Hooks, public final class Hooks, Hooks"
  })
  void eachKindOfChangeIsFound(String before, String after, String named) throws IOException {
    assertThat(checkAfterChanging(before, after))
        .isNotEmpty()
        .allMatch(problem -> problem.contains(named));
  }

  private List<String> checkAfterChanging(String before, String after) throws IOException {
    compile("Base", LIBRARY);
    compile("Hooks", HOOKS);
    compile("Entry", MODULE);
    compile("Base", LIBRARY.replace(before, after));
    compile("Hooks", HOOKS.replace(before, after));
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
      return LinkCheck.of("module.Entry", loader);
    }
  }

  private void compile(String name, String code) throws IOException {
    String source = Files.writeString(folder.resolve(name + ".java"), code).toString();
    String[] arguments = {"-proc:none", "-cp", folder.toString(), "-d", folder.toString(), source};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
  }
}
