#pragma once

#include <string_view>

/// The words from which the generator invents text, separated by spaces, commonest first.
namespace sheaf::bench {

constexpr std::string_view kNouns =
    "Man Love Night Girl Woman Life Heart Road House City Day Story River Lady King Dream Trail "
    "Secret World Home Street Kid Shadow Star Game Island Moon Summer Devil Angel Fire Storm "
    "Valley Stranger Wife Frontier Garden Train Promise Harbor Desert Mountain Ghost Song "
    "Letter Bride Sheriff Winter Window Bridge Thief Daughter Captain Doctor Journey Mirror "
    "Circus Outlaw Hunter Witness Empire Kingdom Paradise Fortune Danger Midnight Morning "
    "Canyon Prairie Ocean Jungle Forest Castle Hotel Station Ranch Border Planet Rocket Robot "
    "Dragon Tiger Wolf Horse Eagle Raven Serpent Diamond Crown Sword Pistol Mask Lantern Candle "
    "Clock Compass Violin Piano Dancer Singer Painter Sailor Soldier Pilot Gambler Banker Widow "
    "Orphan Brother Sister Father Mother Uncle Neighbor Detective Professor Senator Princess "
    "Pirate Cowboy Ranger Bandit Fugitive Prisoner Champion Rival Scandal Verdict Ransom Alibi "
    "Bargain Wedding Holiday Parade Carnival Harvest Thunder Rainbow Blizzard Volcano "
    "Lighthouse Orchard Meadow Lagoon Glacier Tunnel Tower Attic Cellar Kitchen Balcony Avenue "
    "Highway Ferry Caravan Balloon Submarine Telegram Photograph Diary Riddle Whisper Echo "
    "Lullaby Serenade Waltz Tango Coffee Whiskey Honey Pepper Velvet Marble Copper Amber Ember "
    "Ashes Horizon Eclipse Comet Voyage Escape Pursuit Revenge Courage Mercy Justice Glory "
    "Folly Vanity Innocence Temptation Memory Silence Laughter Mischief Miracle Legend Prophecy "
    "Masquerade Rendezvous Café Fiancée Matinée";

constexpr std::string_view kAdjectives =
    "Last Little Big Great Black Wild Lost Dark Red Golden Young Old Long Silent Broken Hidden "
    "Blue White Lonely Perfect Strange Sweet Dangerous Final Lucky Wicked Brave Crimson Silver "
    "Burning Frozen Forgotten Forbidden Restless Reckless Gentle Bitter Hollow Distant Endless "
    "Savage Crooked Honest Invisible Electric Painted Stolen Vanishing Wandering Sleeping "
    "Laughing Dancing Flying Fighting Haunted Enchanted Curious Careless Fearless Jealous "
    "Humble Royal Northern Southern Western Eastern Second Seventh Narrow Quiet Scarlet Emerald "
    "Iron Paper Glass Wooden Rusty Dusty Stormy Sunny Hungry Weary Clever Foolish Gallant Naïve";

constexpr std::string_view kVerbs =
    "Chasing Finding Saving Leaving Meeting Stealing Crossing Kissing Hunting Losing Waking "
    "Guarding Following Remembering Marrying Taming Breaking Building Selling Catching Facing "
    "Fooling Haunting Racing Trusting Watching Winning Burying Calling Charming";

constexpr std::string_view kFirstNames =
    "Ada Alden Alma Amos Anita Ansel Arlo Astrid Barnaby Beatrix Bennett Blanche Boyd Bruno "
    "Calla Carmen Casper Cecily Clement Cora Dale Daphne Delia Desmond Dinah Dorian Edith Elias "
    "Eloise Emmett Enid Ezra Farah Felix Fern Fletcher Flora Gideon Gilda Grady Greta Hallie "
    "Harlan Hazel Hector Hiro Ida Imogen Inés Irving Ivo Jasper Jonah Josie Juno Keiko Kendall "
    "Kit Lars Leda Lemuel Leona Lionel Lorna Mabel Magnus Marisol Merritt Milo Mina Nadia "
    "Nestor Noël Nola Odette Olin Opal Orson Otis Pearl Perry Priya Quentin Ramona Renée Rhoda "
    "Roscoe Rufus Sabine Selma Silas Sylvie Tariq Thea Tobias Una Vera Virgil Wallis Wendell "
    "Willa Xavier Yara Zelda";

constexpr std::string_view kSurnameStarts =
    "Ash Bar Bel Black Brad Bram Brook Cal Carl Chad Clay Cold Cran Dal Dun East Elder Fair Fen "
    "Gar Glen Gold Green Hal Hart Haw Hol Ken Kings Lang Lind Lock Mar Mel Mont Nor Oak Pem Pen "
    "Rad Red Rock Ros Shel Stan Thorn Wake West Whit Win";

constexpr std::string_view kSurnameEnds =
    "berry bourne brook bury by combe cott croft dale den field ford gate grove ham hurst ley "
    "low mere more ridge shaw stead stone ton vale well wick wood worth";

}  // namespace sheaf::bench
