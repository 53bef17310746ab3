package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class PoolTest {
  private static final int SLAB = 16 << 10;
  private static final int CAP = 4 * SLAB;

  private final List<Slab> registered = new ArrayList<>();
  private final List<MemoryException> failures = new ArrayList<>();

  private Pool pool(FakeGpu gpu, MemoryKind kind) {
    return new Pool(new GpuMemory(gpu, kind), CAP, SLAB, registered::add, failures::add);
  }

  /** A positive step allocates that many bytes; any other trims or frees a live extent. */
  @Property(seed = "11", tries = 300)
  void extentsNeverOverlapOrLeak(
      @ForAll @Size(max = 200) List<@IntRange(min = -6000, max = 9000) Integer> steps) {
    registered.clear();
    FakeGpu gpu = new FakeGpu(1 << 30);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    List<Extent> live = new ArrayList<>();
    for (int step : steps) {
      if (step > 0) {
        Extent extent = pool.tryAllocate(step);
        if (extent != null) {
          assertThat(extent.length()).isBetween((long) step, step + 63L);
          live.add(extent);
        }
      } else if (!live.isEmpty() && step % 3 == 0) {
        Extent extent = live.get(-step % live.size());
        extent.trim(1 + -step % extent.length());
      } else if (!live.isEmpty()) {
        live.remove(-step % live.size()).close();
      }
      live.sort(Comparator.comparingLong(Extent::address));
      long end = 0;
      for (Extent extent : live) {
        assertThat(extent.address()).isGreaterThanOrEqualTo(Math.max(end, extent.slab().address()));
        end = extent.address() + extent.length();
        assertThat(end).isLessThanOrEqualTo(extent.slab().address() + extent.slab().length());
      }
      assertThat(pool.usedBytes()).isEqualTo(live.stream().mapToLong(Extent::length).sum());
    }
    live.forEach(Extent::close);

    for (int slab = 0; slab < CAP / SLAB; slab++) {
      live.add(pool.tryAllocate(SLAB));
    }
    assertThat(live).as("freed gaps have joined into whole slabs").doesNotContainNull();
    assertThat(pool.tryAllocate(1)).isNull();
    assertThat(registered).hasSize(CAP / SLAB).doesNotHaveDuplicates();
    live.forEach(Extent::close);
    pool.close();
    assertThat(gpu.kinds).isEmpty();
  }

  @Test
  void acceptsSmallerGap() {
    Pool pool = pool(new FakeGpu(1 << 30), MemoryKind.DEVICE);
    assertThat(pool.tryAllocate(CAP - 1024)).isNotNull();

    assertThat(pool.tryAllocate(2048, 4096)).isNull();
    assertThat(pool.tryAllocate(512, 4096).length()).isEqualTo(1024);
  }

  @Test
  void freesMemoryPastCap() throws MemoryException {
    FakeGpu gpu = new FakeGpu(1 << 30);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    assertThat(pool.tryAllocate(CAP)).isNotNull();

    Extent extra = pool.allocatePastCap(100);
    assertThat(extra.slab().length()).isEqualTo(128);
    assertThat(pool.usedBytes()).isEqualTo(CAP + 128);
    extra.trim(1);
    assertThat(pool.tryAllocate(1)).isNull();
    assertThat(gpu.kinds).hasSize(2);
    extra.close();

    assertThat(gpu.kinds).hasSize(1);
    assertThat(pool.usedBytes()).isEqualTo(CAP);
    assertThat(registered).extracting(Slab::length).containsExactly((long) CAP);
  }

  @Test
  void capNeverGrows() throws MemoryException {
    FakeGpu gpu = new FakeGpu(1 << 30);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    for (int round = 0; round < 5; round++) {
      List<Extent> extents =
          Stream.generate(() -> pool.tryAllocate(SLAB)).takeWhile(Objects::nonNull).toList();
      assertThat(pool.usedBytes()).isEqualTo(CAP);

      pool.allocatePastCap(SLAB).close();
      extents.forEach(Extent::close);
    }

    assertThat(gpu.kinds).hasSize(CAP / SLAB);
  }

  @Test
  void memoryPastCapOutlivesPool() throws MemoryException {
    FakeGpu gpu = new FakeGpu(1 << 30);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    Extent extra = pool.allocatePastCap(2 * CAP);

    pool.close();
    assertThat(gpu.kinds).hasSize(1);
    assertThatThrownBy(() -> pool.allocatePastCap(1)).hasMessage("Faro has been stopped");
    extra.close();

    assertThat(gpu.kinds).isEmpty();
  }

  @Test
  void keepsSlabsWhileInUse() {
    FakeGpu gpu = new FakeGpu(1 << 30);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    Extent extent = pool.tryAllocate(1);

    pool.close();
    assertThat(gpu.kinds).hasSize(1);
    assertThat(pool.tryAllocate(1)).isNull();

    extent.close();
    assertThat(gpu.kinds).isEmpty();
    assertThatThrownBy(() -> extent.read(0, 0, 1)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void pausesGrowthWhenGpuIsFull() {
    FakeGpu gpu = new FakeGpu(SLAB);
    Pool pool = pool(gpu, MemoryKind.DEVICE);
    assertThat(pool.tryAllocate(SLAB)).isNotNull();

    assertThat(pool.tryAllocate(1)).isNull();
    assertThat(pool.tryAllocate(1)).isNull();

    assertThat(gpu.requests).isEqualTo(2);
    assertThat(failures).singleElement().asString().contains("OUT_OF_MEMORY");
  }

  @Test
  void freesSlabIfRegistrationFails() {
    FakeGpu gpu = new FakeGpu(1 << 30);
    SlabRegistrar failing =
        slab -> {
          throw new MemoryException("no locked memory");
        };
    Pool pool = new Pool(new GpuMemory(gpu, MemoryKind.DEVICE), CAP, SLAB, failing, failures::add);

    assertThat(pool.tryAllocate(1)).isNull();
    assertThat(gpu.kinds).isEmpty();
    assertThat(failures).hasSize(1);
  }

  @Test
  void registersInGpuContext() {
    FakeGpu gpu = new FakeGpu(1 << 30);
    List<Boolean> inContext = new ArrayList<>();
    SlabRegistrar registrar = slab -> inContext.add(gpu.contextIsCurrent);
    Pool pool = new Pool(new GpuMemory(gpu, MemoryKind.MANAGED), CAP, SLAB, registrar, e -> {});

    assertThat(pool.tryAllocate(1).kind()).isEqualTo(MemoryKind.MANAGED);
    assertThat(gpu.kinds.values()).containsExactly(MemoryKind.MANAGED);
    assertThat(inContext).containsExactly(true);
  }

  @Test
  void limitsManagedToFreeMemory() {
    FakeGpu gpu = new FakeGpu(SLAB - 1);

    assertThat(pool(gpu, MemoryKind.MANAGED).tryAllocate(1)).isNull();
    assertThat(gpu.requests).isZero();
  }

  @Test
  @Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void registrationDoesNotBlockOthers() {
    FakeGpu gpu = new FakeGpu(1 << 30);
    Semaphore entered = new Semaphore(0);
    Semaphore mayProceed = new Semaphore(1);
    SlabRegistrar slow =
        slab -> {
          entered.release();
          mayProceed.acquireUninterruptibly();
        };
    Pool pool = new Pool(new GpuMemory(gpu, MemoryKind.DEVICE), CAP, SLAB, slow, failures::add);
    Extent first = pool.tryAllocate(SLAB);
    CompletableFuture<Extent> growing = CompletableFuture.supplyAsync(() -> pool.tryAllocate(1));
    entered.acquireUninterruptibly(2);

    first.close();
    pool.tryAllocate(SLAB).close();
    pool.close();
    mayProceed.release();

    assertThat(growing.join()).isNull();
    assertThat(gpu.kinds).isEmpty();
  }

  @Test
  void concurrentGrowthRespectsCap() {
    Pool pool = new Pool(new HostMemory(), CAP, SLAB, registered::add, failures::add);
    List<CompletableFuture<Extent>> futures =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> pool.tryAllocate(SLAB / 4), work -> new Thread(work).start()))
            .limit(32)
            .toList();
    List<Extent> extents =
        futures.stream().map(CompletableFuture::join).filter(Objects::nonNull).toList();

    assertThat(extents).hasSize(16);
    assertThat(registered).hasSize(CAP / SLAB);
    extents.forEach(Extent::close);
    pool.close();
  }

  @Test
  void neverFailsBelowCap() throws Exception {
    int threadCount = CAP / (SLAB / 2);
    ExecutorService threads = Executors.newFixedThreadPool(threadCount);
    for (int round = 0; round < 300; round++) {
      SlabRegistrar slow = slab -> LockSupport.parkNanos(100_000);
      try (Pool pool = new Pool(new HostMemory(), CAP, SLAB, slow, failures::add)) {
        Callable<Extent> allocate = () -> pool.tryAllocate(SLAB / 2);
        List<Extent> extents = new ArrayList<>();
        for (Future<Extent> future :
            threads.invokeAll(Collections.nCopies(threadCount, allocate))) {
          extents.add(future.get());
        }

        assertThat(extents).doesNotContainNull();
        extents.forEach(Extent::close);
      }
    }
    threads.shutdown();
  }
}
