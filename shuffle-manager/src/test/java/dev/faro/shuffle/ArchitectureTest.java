package dev.faro.shuffle;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the code to the arrows and seams that docs/architecture.md states. */
class ArchitectureTest {
  private static final String SHUFFLE = "dev.faro.shuffle.";
  private static final JavaClasses FARO = load();

  private static JavaClasses load() {
    ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
    return new ClassFileImporter()
        .withImportOption(new ImportOption.DoNotIncludeTests())
        .importPackages("dev.faro");
  }

  @Test
  void packagesUseExactlyWhatTheManualSays() throws IOException {
    Map<String, Set<String>> stated = new TreeMap<>();
    Pattern.compile("(?m)^\\| `shuffle\\.([a-z.]+)` \\|[^|]+\\|([^|]*)\\|$")
        .matcher(Files.readString(Path.of("../docs/architecture.md")))
        .results()
        .forEach(
            row ->
                stated.put(
                    row.group(1),
                    new TreeSet<>(
                        Stream.of(row.group(2).split("[^\\w.]+"))
                            .filter(s -> !s.isEmpty())
                            .toList())));

    Map<String, Set<String>> real = new TreeMap<>();
    for (JavaClass type : FARO.that(resideInAnyPackage(SHUFFLE + "*", SHUFFLE + "*.*"))) {
      Set<String> used = real.computeIfAbsent(shortPackage(type), first -> new TreeSet<>());
      type.getDirectDependenciesFromSelf().stream()
          .map(dependency -> dependency.getTargetClass().getBaseComponentType())
          .filter(target -> target.getName().startsWith(SHUFFLE))
          .filter(target -> !target.getPackageName().equals(type.getPackageName()))
          .forEach(target -> used.add(shortPackage(target)));
    }

    assertThat(stated).isEqualTo(real);
  }

  private static String shortPackage(JavaClass type) {
    return type.getPackageName().substring(SHUFFLE.length());
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.faro.(**)").should().beFreeOfCycles().check(FARO);
  }

  @Test
  void deviceHasOnlyItsFourPublicTypes() {
    assertThat(FARO.that(resideInAnyPackage(SHUFFLE + "device")))
        .filteredOn(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
        .extracting(JavaClass::getSimpleName)
        .containsExactlyInAnyOrder(
            "DeviceAllocator", "DeviceBlock", "DeviceBlockSerializer", "DeviceShuffle");
  }

  @Test
  void jucxIsCalledInOnePackageAndLoadedByOneClass() {
    onlyTheseUse("dev.faro.transport.(ucx\\..*|library.Jucx)", "org.openucx..");
  }

  @Test
  void nothingOutsideTheModuleLinksToRapids() {
    onlyTheseUse("dev.faro.rapids.*", "com.nvidia..", "ai.rapids..");
  }

  @Test
  void jcudaIsCalledByOneClassAndLoadedByAnother() {
    onlyTheseUse("dev.faro.memory.JCuda(Gpu|Library).*", "jcuda..");
  }

  @Test
  void nativeCallsStayBelowTheTransport() {
    onlyTheseUse("dev.faro.(memory|transport.ucx|transport.library)\\..*", "com.sun.jna..");
  }

  @Test
  void theCommandsAndTheLowerModulesRunWithoutSpark() {
    onlyTheseUse("dev.faro.(rapids.*|shuffle.(?!cli\\.).*)", "org.apache.spark..", "scala..");
  }

  @Test
  void reflectionIsOnlyForSparkRapidsAndOtherCopiesOfTheJar() {
    noClasses()
        .that()
        .resideInAPackage(SHUFFLE + ".")
        .and()
        .resideOutsideOfPackages(SHUFFLE + "compat", SHUFFLE + "rapids")
        .and()
        .haveNameNotMatching(".*\\.OtherCopy.*")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.lang.reflect",
            "java.lang.invoke",
            "org.apache.commons.lang3.reflect",
            "javax.servlet..",
            "jakarta.servlet..")
        .check(FARO);
  }

  private static void onlyTheseUse(String names, String... packages) {
    noClasses()
        .that()
        .haveNameNotMatching(names)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages)
        .check(FARO);
  }
}
