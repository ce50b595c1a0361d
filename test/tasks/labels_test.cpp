#include "support/environment.hpp"

#include <opencv2/oclnet/classifier.hpp>

namespace cv::oclnet::test {
namespace {

using Labels = std::vector<String>;

Labels labelsIn(std::string_view content)
{
    const ScratchFolder folder;
    return readLabels(folder.write("labels.txt", content));
}

TEST(LabelFiles, LoadInEachOfTheirForms)
{
    for (const char* content : {
             "tench\ntraffic light\n",
             "\xef\xbb\xbftench \r\n traffic light\r\n\r\n",
             "tench\rtraffic light",
             "0 tench\n1  traffic light\n",
             "0,tench, Tinca tinca\n\n1,traffic light, stoplight\n",
             "0.0,tench\n1.0,traffic light\n",
             "0.00 tench\n1.00 traffic light\n",
             "tench\t0\ntraffic light\t1\n",
             "name,id\n\"tench, Tinca tinca\",0\ntraffic light, 1\n",
             "1\ttraffic light\n0\ttench\n",
             "\"0\";\"tench\"\n\"1\";\"traffic light\"\n",
             "id,name\n0,\"tench, Tinca tinca\"\n1,traffic light\n",
             "{0: 'tench, Tinca tinca',\n 1: \"traffic light\"}",
             "{\n0: 'tench',\n1: 'traffic light',\n}\n",
             "{0: 'tench, Tinca tinca', 1: 'traffic light'}\n",
             "n01440764 tench, Tinca tinca\nn06874185 traffic light, stoplight\n",
             R"(["tench", "traffic light"])",
             R"({"1": "traffic light", "0": "tench"})",
             R"({"0": ["n01440764", "tench"], "1": ["n06874185", "traffic light"]})",
             R"({"depth": 50, "id2label": {"0": "tench", "1": "traffic light"}})",
             "path: ../data # here\nnames:\n  0: tench\n  1: traffic light\ndownload: |\n  import os\n",
             "nc: 2\nnames: ['tench',\n  'traffic light']  # classes\nval: images\n",
             "0,0,tench\n1,1,traffic light\n",
             ",id,name\n0,1,traffic light\n1,0,tench\n",
             "\tname\tid\n0\ttraffic light\t1\n1\ttench\t0\n",
             ",0\n0,tench\n1,traffic light\n",
             "0;tench;red\n1;traffic light;green\n;;\n",
             "\"0\",\"tench\",\"a\"\n\"1\",\"traffic light\",\"b\"\n",
             "traffic light,1\ntench,0\n",
             "tench, Tinca tinca,0\ntraffic light,1\n",
             "Classes of the model\nname,id\ntench,0\ntraffic light,1\n",
             "sep=;\nColour;Class ID;Class Name\nred;0;tench\nred;1;traffic light\n",
             "index,mid,display_name\n0,/m/09x0r,tench\n1,/m/0ytgt,\"traffic light, stoplight\"\n",
             "0,n01440764,tench\n1,n06874185,traffic light\n",
             "/m/011k07,tench\n/m/015qff,traffic light\n",
             "name,colour\ntench,green\ntraffic light,red\n",
             "| id | name |\n|---|---|\n| 0 | tench |\n| 1 | traffic light |\n",
             "# classes\n\ntench\n# of the road\ntraffic light\n",
             "\"tench\",\n\"traffic light\",\n",
             "id,name,note\r\n0,tench,\"a fish,\r\n\r\n2,\"\"or\"\" so\"\r\n1,traffic light,\"red,\ngreen\"",
             "names:\r  0: tench\r  1: traffic light\r",
             "0: tench\n1: traffic light\n",
             "0. tench\n1. traffic light\n",
             "0 - tench\n1 - traffic light\n",
             "tench: 0\ntraffic light: 1\n",
             "traffic light 1\ntench 0\n",
             R"({"0": ["tench", "doctor fish"], "1": ["traffic light", "stoplight"]})",
             R"({"traffic light": 1, "tench": 0})",
             R"({"categories": [{"id": 1, "name": "traffic light"}, {"id": 0, "name": "tench"}]})",
             "['tench', 'traffic light']\n",
             "names: {0: tench, 1: traffic light}\n",
             "---\n- tench\n- traffic light\n",
             "names:\n- tench\n- \"traffic light\"\nnc: 2\n",
         })
        EXPECT_EQ(labelsIn(content), (Labels{"tench", "traffic light"})) << content;
}

TEST(LabelFiles, KeepGapsAndNamesThatStartWithANumber)
{
    EXPECT_EQ(labelsIn("0 person\n2 car\n"), (Labels{"person", "", "car"}));
    EXPECT_EQ(labelsIn("1: person\n2: car\n"), (Labels{"", "person", "car"}));
    EXPECT_EQ(labelsIn("person\n\ncar\n"), (Labels{"person", "", "car"}));
    EXPECT_EQ(labelsIn("1 euro\n2 euro\n"), (Labels{"1 euro", "2 euro"}));
    EXPECT_EQ(labelsIn("names: ['person, human', bicycle]\n"), (Labels{"person, human", "bicycle"}));
    EXPECT_EQ(labelsIn("0.0 mm\n0.5 mm\n1.0 mm\n"), (Labels{"0.0 mm", "0.5 mm", "1.0 mm"}));
    EXPECT_EQ(labelsIn("Paris,75\nLyon,69\n"), (Labels{"Paris,75", "Lyon,69"}));
    EXPECT_EQ(labelsIn("id,name\n1,dog\n2,car\n"), (Labels{"", "dog", "car"}));
    EXPECT_EQ(labelsIn("1 dog\n2 car\n3 bus\n"), (Labels{"", "dog", "car", "bus"}));
    EXPECT_EQ(labelsIn("0 to 2\n3 to 9\n10 or more\n"), (Labels{"0 to 2", "3 to 9", "10 or more"}));
    EXPECT_EQ(labelsIn("0 - 2\n3 - 9\n"), (Labels{"0 - 2", "3 - 9"}));
    EXPECT_EQ(labelsIn("0 km/h\n30 km/h\n"), (Labels{"0 km/h", "30 km/h"}));
    EXPECT_EQ(labelsIn("Stage 0\nStage 1\n"), (Labels{"Stage 0", "Stage 1"}));
    EXPECT_EQ(labelsIn("0 Class 1\n1 Class 2\n"), (Labels{"Class 1", "Class 2"}));
    EXPECT_EQ(labelsIn("4:3\n16:9\n"), (Labels{"4:3", "16:9"}));
    EXPECT_EQ(labelsIn("0,10\n1,20\n"), (Labels{"10", "20"}));
    EXPECT_EQ(labelsIn("0\n1\nnone, or other\n"), (Labels{"0", "1", "none, or other"}));
    EXPECT_EQ(labelsIn("0\n1\n"), (Labels{"0", "1"}));
    EXPECT_EQ(labelsIn("[blank]\nParis, Texas\n"), (Labels{"[blank]", "Paris, Texas"}));
}

TEST(LabelFiles, KeepWhatIsInQuotes)
{
    EXPECT_EQ(labelsIn("names: ['C#', 'java']\n"), (Labels{"C#", "java"}));
    EXPECT_EQ(labelsIn("names:\n  0: 'gate #1'\n  1: 'men''s shoe, left'\n  2: \"caf\\xE9\"\n  3: 007\n  4: no\n"),
              (Labels{"gate #1", "men's shoe, left", "café", "007", "no"}));
    EXPECT_EQ(labelsIn("0;\"5\"\" disk; old\"\n1;'s-Hertogenbosch\n"), (Labels{"5\" disk; old", "'s-Hertogenbosch"}));
    EXPECT_EQ(labelsIn("0,\"\n1,7\" disk\n2,b\n"), (Labels{"\"", "7\" disk", "b"}));
    EXPECT_EQ(labelsIn("#\n\"\n'\n,\n:\n"), (Labels{"#", "\"", "'", ",", ":"}));
}

TEST(LabelFiles, AreRefusedWithTheCause)
{
    const std::pair<std::string, std::string> cases[] = {
        {"\n", "no labels"},
        {std::string("\xff\xfe"
                     "a\0",
                     4),
         "UTF-16"},
        {"<!DOCTYPE html><html>", "web page"},
        {R"(["tench", "gold)", "JSON"},
        {R"({"tench": "fish"})", "tench"},
        {"nc: 2\nnames: ['tench', 'gold\n", "YAML"},
        {"names: [tench, null]\n", "needs quotes"},
        {"names: &all [*all]\n", "list of names"},
        {"0,1,dog\n1,0,cat\n", "columns 1 and 2"},
        {"Nr;Farbe;Tier\n0;rot;Hund\n1;rot;Katze\n", "\"Farbe\" or \"Tier\""},
        {"NaN,cat\n1,dog\n2,cow\n", "line 1"},
        {"id,name\n0,cat\n1,\"hot\ndog\"\n", "line 3: the name"},
        {"id,name\n0,\n1,\n", "no labels"},
        {"0 cat\n0 dog\n", "class 0"},
        {"0 cat\n1 dog\ncow\n", "line 3"},
        {"0 cat\n2000000000 dog\n", "2000000000"},
        {"item {\n  id: 1\n}\n", "label map"}};
    for (const auto& refused : cases)
        EXPECT_TRUE(refusedWith([&] { labelsIn(refused.first); }, {"labels.txt", refused.second}));
    EXPECT_TRUE(refusedWith([] { readLabels("no such.names"); }, {"no such.names", "cannot be read"}));
}

} // namespace
} // namespace cv::oclnet::test
