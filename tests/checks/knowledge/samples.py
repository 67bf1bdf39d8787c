"""Files of tests. Each test is named for what becomes of it: it runs, is off, or skips."""

MINITEST = """\
require "minitest/autorun"

class ATest < Minitest::Test
  def test_runs
    text = <<~TEXT
      def test_in_a_text
  end
    TEXT
    assert text # def test_in_a_comment
  end

  def test_off
    skip "a"
  end

  def test_skips
    skip "a" unless ENV["DATABASE"]
    assert true
  end

  def test_runs_after_a_condition
    skip if ENV["DATABASE"]
    assert true
  end

  def test_that_takes_any_error
    flunk
  rescue Exception
    pass
  end
end

describe "a" do
  it "runs as a spec" do
    _(1).must_equal 1
  end
end
"""
TEST_UNIT = """\
require 'test/unit'

class ATest < Test::Unit::TestCase
  test 'runs' do
    assert true
  end

  def test_skips
    omit_if(true)
  end

  def test_off
    omit 'a'
  end

  def test_runs_too
    assert true
  end
end
"""
RSPEC = """\
RSpec.describe "a" do
  it "runs, as they do" do |example|
    expect(example).not_to be_nil
  end

  it("runs on one line") { expect(1).to eq 1 }

  xit "is off" do
  end

  it "is off by a tag", :skip do
  end

  it "skips", skip: !ENV["DATABASE"] do
  end

  xcontext "b" do
    specify "is off with its group" do
    end
  end

  it("runs in braces") {
    expect(1).to eq 1
  }
end
"""
PHPUNIT = """\
<?php

use PHPUnit\\Framework\\TestCase;

final class ATest extends TestCase
{
    public function testRuns(): void
    {
        $this->assertSame('}', "}"); // public function testInAComment() {}
    }

    /**
     * @test
     * @dataProvider rows
     */
    public function runsByItsMark(int $number): void
    {
        $this->assertSame(1, $number);
    }

    public function rows(): array
    {
        return [[1]];
    }

    public function testOff(): void
    {
        $this->markTestSkipped();
    }

    public function testSkips(): void
    {
        if (!getenv('DATABASE')) {
            self::markTestSkipped();
        }
    }

    public function testRunsAndThrows(): void
    {
        if (getenv('DATABASE')) {
            self::markTestSkipped();
        }
        $this->expectException(Error::class);
        intdiv(1, 0);
    }

    private function testHelper(): void
    {
    }
}
"""
PEST = """\
<?php

it('runs', function () {
    expect(1)->toBe(1);
});

test('is off', function (): void {
})->skip('a');

test('skips', function () {
})->skip(PHP_OS === 'Linux', 'a');
"""
JUNIT_4 = """\
import org.junit.Assume;
import org.junit.Ignore;
import org.junit.Test;

public class ATest {
  @Test(timeout = 9000)
  public void runs() throws Exception {
    String.valueOf('}');
  }

  @Ignore("a") @Test public void off() {}

  @Test
  public void skips() {
    Assume.assumeTrue(System.getenv("DATABASE") != null);
  }

  @Test(expected = AssertionError.class)
  public void takesAnyFailure() {
    throw new AssertionError();
  }

  public void testThatLostItsMark() {}

  @Test public void runsOnOneLine() {}
}
"""
JUNIT_5 = """\
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BTest {
    @BeforeEach
    void prepare() {}

    @ParameterizedTest(name = "{0}")
    @ValueSource(ints = {1, 2})
    void runs(int number) {
        Assertions.assertTrue(number > 0);
    }

    @Disabled
    @Nested
    class Inner {
        @Test
        void off() {}
    }

    @Test
    void runsToo() {
        Assumptions.assumeTrue(true);
    }
}
"""
